#include "symbols/code/registers.h"

#include <string.h>

#define CALL_BYTES_MAX 7

bool code_decode(Module *module, uint64_t address, Instruction *instruction)
{
	size_t available;
	const uint8_t *bytes = module_bytes(module, address, &available);
	return bytes && processor_decode(bytes, available, address, instruction);
}

Effects code_effects(Module *module, const Instruction *instruction)
{
	size_t available;
	Effects effects;
	processor_effects(module_bytes(module, instruction->address, &available), instruction, &effects);
	return effects;
}

uint64_t code_skip_fillers(Module *module, uint64_t address, uint64_t limit)
{
	Instruction filler;
	while (address < limit && code_decode(module, address, &filler) && filler.flow == FLOW_FILLER)
		address += filler.length;
	return address;
}

bool code_ends_call(Module *module, uint64_t address)
{
	Instruction call;
	for (uint64_t length = 2; length <= CALL_BYTES_MAX; length++)
		if (code_decode(module, address + 1 - length, &call) && call.length == length &&
		    (call.flow == FLOW_CALL || call.flow == FLOW_CALL_INDIRECT))
			return true;
	return false;
}

static Holding term(const Registers *registers, int number)
{
	return number == NO_REGISTER ? (Holding){.kind = HOLDS_CONSTANT} : registers->held[number];
}

static Holding add(const Registers *registers, const Effects *effects)
{
	const Sum *sum = &effects->sum;
	Holding base = term(registers, sum->base), index = term(registers, sum->index);
	if (sum->base == NO_REGISTER && sum->scale == 1 && sum->offset == 0 && index.kind != HOLDS_ENTRY)
		return index;
	index.offset *= sum->scale;
	index.scale *= sum->scale;
	index.is_signed |= effects->is_signed;

	Holding result = base.kind == HOLDS_CONSTANT ? index : base;
	if ((base.kind != HOLDS_CONSTANT && index.kind != HOLDS_CONSTANT) ||
	    (result.kind != HOLDS_CONSTANT && result.kind != HOLDS_ENTRY))
		return (Holding){.kind = HOLDS_COMPUTED};
	result.offset = base.offset + index.offset + (uint64_t)sum->offset;
	return result;
}

static Holding load(const Registers *registers, const Effects *effects)
{
	const Sum *sum = &effects->sum;
	Holding base = term(registers, sum->base), index = term(registers, sum->index);
	Holding result = {HOLDS_ENTRY, (uint64_t)sum->offset, 0, (uint8_t)effects->size, 1, effects->is_signed};
	if (effects->thread_local)
		return (Holding){.kind = HOLDS_POINTER};
	if (base.kind == HOLDS_CONSTANT) {
		result.table += base.offset;
		result.kind = sum->index == NO_REGISTER ? HOLDS_SLOT : HOLDS_ENTRY;
	} else if (sum->index != NO_REGISTER && index.kind == HOLDS_CONSTANT && sum->scale == 1) {
		result.table += index.offset;
	} else {
		result.kind = effects->size == sizeof(uint64_t) ? HOLDS_POINTER : HOLDS_COMPUTED;
	}
	return result;
}

Holding registers_apply(Registers *registers, Module *module, const Instruction *instruction)
{
	const ProcessorFacts *processor = processor_facts();
	Effects effects = code_effects(module, instruction);
	Holding result = {.kind = HOLDS_COMPUTED};
	if (effects.operation == OPERATION_SUM)
		result = add(registers, &effects);
	else if (effects.operation == OPERATION_LOAD)
		result = load(registers, &effects);

	RegisterSet changed = effects.writes;
	bool calls = instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;
	if (calls)
		registers->held[processor->c.results[0]] = (Holding){.kind = HOLDS_POINTER};
	for (; changed; changed &= changed - 1) {
		int number = __builtin_ctz(changed);
		registers->held[number] = number == effects.destination ? result : (Holding){.kind = HOLDS_COMPUTED};
	}
	return result;
}

void registers_join(Registers *registers)
{
	for (int number = 0; number < REGISTER_COUNT; number++)
		if (registers->held[number].kind == HOLDS_SLOT)
			registers->held[number].kind = HOLDS_POINTER;
}

uint64_t holding_function(Module *module, const Holding *holding)
{
	uint64_t address = holding->kind == HOLDS_CONSTANT ? holding->offset : 0;
	size_t available;
	const uint8_t *slot =
		holding->kind == HOLDS_SLOT ? module_bytes(module, holding->table, &available) : NULL;
	if (slot && available >= sizeof address)
		memcpy(&address, slot, sizeof address);
	CodeRange range;
	return address && module_code_range(module, address, &range) && range.start == address ? address : 0;
}
