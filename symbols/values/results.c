#include "symbols/values/results.h"

#include "symbols/code/callers.h"
#include "symbols/code/registers.h"

#define CALLERS_ASKED_MAX 32
#define INSTRUCTIONS_AFTER_MAX 24

/* Those of `wanted` that the code at an address reads before it writes them. */
static RegisterSet registers_read(Module *module, uint64_t address, RegisterSet wanted)
{
	RegisterSet read = 0;
	Instruction instruction;
	for (int i = 0; wanted && i < INSTRUCTIONS_AFTER_MAX && code_decode(module, address, &instruction); i++) {
		Effects effects = code_effects(module, &instruction);
		Flow flow = instruction.flow;
		read |= effects.reads & wanted;
		wanted &= ~effects.writes;
		if (flow > FLOW_FILLER && flow != FLOW_BRANCH && flow != FLOW_JUMP)
			break;
		address = flow == FLOW_JUMP ? instruction.target : address + instruction.length;
	}
	return read;
}

/*
 * A compiler that sees every call may stop returning what none of them uses, and move the rest to another
 * register. A function without direct calls is reached through a pointer, so it has been left alone.
 */
static bool callers_use(Module *module, uint64_t entry, RegisterSet registers)
{
	g_autoptr(GArray) callers = callers_list(module, entry);
	for (guint i = 0; registers && i < MIN(callers->len, CALLERS_ASKED_MAX); i++) {
		Instruction call;
		if (code_decode(module, g_array_index(callers, uint64_t, i), &call) && call.flow == FLOW_CALL)
			registers &= ~registers_read(module, call.address + call.length, registers);
	}
	return !registers || callers->len == 0;
}

static bool is_scalar(const Type *type)
{
	return type->kind > TYPE_UNKNOWN && type->kind <= TYPE_FLOAT && type->size <= sizeof(uint64_t);
}

static bool receives_address(RegisterSet stores)
{
	const ProcessorFacts *processor = processor_facts();
	RegisterSet possible = register_bit(processor->result_address);
	for (int i = 0; i < processor->c.argument_count; i++)
		possible |= register_bit(processor->c.arguments[i]);
	return stores & possible;
}

/* All conventions agree on scalars, but each has its own rules for aggregates. */
static bool follows_convention(const Variable *result, const Habits *habits, const ResultEvidence *evidence)
{
	Type *type = result->type;
	if (is_scalar(type))
		return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE ? habits->returns_pointers
		                                                                  : habits->returns_numbers;
	Doubt doubt = convention_doubt(type);
	bool in_memory = result->location.pieces[0].in_memory;
	/* If the first word is not in a vector register after all, it takes the second's general one. */
	bool may_have_moved = doubt & DOUBT_REGISTERS && result->location.pieces[0].unreadable &&
	                      location_registers(&result->location);
	if (habits->language == LANGUAGE_OTHER || habits->has_own_convention || may_have_moved ||
	    (!in_memory && receives_address(evidence->unexplained_stores)))
		return false;
	return evidence->is_address_confirmed || (!(doubt & DOUBT_ADDRESS) && !evidence->is_disputed);
}

static bool may_drop_result(const Habits *habits)
{
	return habits->is_clone ||
	       (habits->compiler == COMPILER_LLVM && habits->is_local && habits->is_optimised);
}

/* Rust promises no convention, so this takes only what all of its versions do, or what the callers show. */
void result_locate_outcome(Variable *result, const Whereabouts *where, const Habits *habits)
{
	const ProcessorFacts *processor = processor_facts();
	const Type *type = result->type;
	uint8_t first = processor->c.results[0], second = processor->c.results[1];
	if (type->size > 2 * sizeof(uint64_t)) {
		int address =
			processor->result_address == NO_REGISTER ? processor->c.arguments[0] : processor->result_address;
		Piece piece = piece_at(BASE_REGISTER, address, 0);
		piece.chain.starts_at_entry = true;
		result->location = location_of(piece);
		return;
	}
	g_autoptr(GArray) callers = callers_list(where->module, where->address);
	bool is_pair = callers->len &&
	               callers_use(where->module, where->address, register_bit(first) | register_bit(second));
	bool is_all_tag = type->size == 1 || type->failure.bits == type->size * 8;
	bool is_in_first = type->size <= sizeof(uint64_t) &&
	                   (!may_drop_result(habits) ||
	                    (is_all_tag && callers_use(where->module, where->address, register_bit(first))));
	if (type->failure.bit_offset == 0 && (is_pair || is_in_first)) {
		result->location = (Location){0};
		location_append(&result->location, piece_in_register(first), 0, (type->failure.bits + 7U) / 8);
	} else if (type->failure.bit_offset == 64 && is_pair) {
		result->location = (Location){0};
		location_append(&result->location, piece_in_register(second), sizeof(uint64_t), sizeof(uint64_t));
	}
}

void result_check(Variable *result, const Whereabouts *where, const Habits *habits,
                  const ResultEvidence *evidence)
{
	bool may_be_dropped = may_drop_result(habits);
	if (!follows_convention(result, habits, evidence))
		result->location = location_of(piece_unreadable(UNKNOWN_CONVENTION));
	else if (may_be_dropped &&
	         !callers_use(where->module, where->address, location_registers(&result->location)))
		result->location = location_of(piece_unreadable("used by no caller, so it may be optimised out"));
}
