/* arm64 under AAPCS64, and what Linux's uprobes do with its instructions. */
#include "symbols/processor/arm64.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const ProcessorFacts *processor_facts(void)
{
	static const ProcessorFacts facts = {
		.elf_machine = EM_AARCH64,
		.general_registers = 32,
		.stack_pointer = SP,
		.frame_pointer = FP,
		.link_register = LR,
		.program_counter = PC,
		.goroutine = 28,
		.go_scratch = 27,
		.call_push = 0,
		.code_address_mask = (UINT64_C(1) << 48) - 1,
		.preserved = 0x3ff80000, /* x19 to x29 */
		.result_address = 8,
		.c = {{0, 1, 2, 3, 4, 5, 6, 7}, 8, 8, {0, 1}, 0},
		.syscall = {{0, 1, 2, 3, 4, 5}, 6, 0, {0, 1}, 0},
		.syscall_number = 8,
		.go = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, 16, 16, {0, 1}, 8},
		.lazy_relocation = R_AARCH64_JUMP_SLOT,
		.eager_relocation = R_AARCH64_GLOB_DAT,
		.indirect_relocation = R_AARCH64_IRELATIVE,
		.signal_return = "__kernel_rt_sigreturn",
		.signal_registers = 128 + 176 + 8, /* past siginfo, ucontext's head and the fault address */
	};
	return &facts;
}

/* How many vector registers a value takes if it consists of up to four floats of one size; otherwise 0. */
static uint32_t vector_registers_for(const Shape *shape)
{
	uint32_t size = shape->fields[0].size;
	if (shape->by_reference || shape->field_count == 0 || shape->field_count > SHAPE_FIELDS_MAX ||
	    size == 0 || size > 16)
		return 0;
	uint32_t covered = 0;
	for (uint32_t i = 0; i < shape->field_count; i++) {
		if (shape->fields[i].kind == FIELD_INTEGER || shape->fields[i].size != size ||
		    shape->fields[i].offset >= 4 * size)
			return 0;
		covered |= 1U << shape->fields[i].offset / size;
	}
	uint32_t count = (uint32_t)__builtin_popcount(covered);
	return count * size == shape->size ? count : 0;
}

Passing processor_pass_result(const Shape *shape, PassingState *state)
{
	(void)state;
	PassingState fresh = {0};
	Passing passing = processor_pass_argument(shape, &fresh);
	/* The address arrives in x8, which the callee need not keep. */
	if (passing.by_address)
		passing.way = PASSED_UNTRACEABLY;
	return passing;
}

Passing processor_pass_argument(const Shape *shape, PassingState *state)
{
	const CallingConvention *convention = &processor_facts()->c;
	uint32_t vectors = vector_registers_for(shape);
	Passing passing = {.registers = {NO_REGISTER, NO_REGISTER}};
	passing.by_address = shape->by_reference || (!vectors && shape->size > 16);
	uint32_t size = passing.by_address ? 8 : round_up(shape->size, 8);
	uint32_t alignment = !passing.by_address && shape->alignment >= 16 ? 16 : 8;

	if (vectors) {
		state->vector += vectors;
		if (state->vector <= convention->vector_count)
			return passing;
	} else {
		uint32_t first = round_up(state->general, alignment / 8);
		state->general = first + size / 8;
		for (uint32_t word = 0; word < size / 8 && state->general <= convention->argument_count; word++)
			passing.registers[word] = convention->arguments[first + word];
		if (state->general <= convention->argument_count)
			return passing;
	}
	passing.way = PASSED_ON_STACK;
	passing.stack_offset = round_up(state->stack, alignment);
	state->stack = passing.stack_offset + size;
	return passing;
}

bool processor_find_register(const char *name, Operand *operand)
{
	char *end = NULL;
	bool is_numbered = (name[0] == 'x' || name[0] == 'w') && name[1] >= '0' && name[1] <= '9';
	long number = is_numbered ? strtol(name + 1, &end, 10) : SP;
	if (is_numbered ? *end || number > LR : strcmp(name, "sp") != 0)
		return false;
	*operand = (Operand){.sum = {(int8_t)number, NO_REGISTER, 1, 0}, .size = name[0] == 'w' ? 4 : 8};
	return true;
}

bool processor_parse_operand(const char *text, Operand *operand)
{
	char name[8];
	int length = 0;
	if (processor_find_register(text, operand))
		return true;
	*operand = (Operand){.sum = {NO_REGISTER, NO_REGISTER, 1, 0}};
	if (strcmp(text, "xzr") == 0 || strcmp(text, "wzr") == 0)
		return true;
	if (sscanf(text, "[%7[a-z0-9]%n", name, &length) == 1) {
		if (!processor_find_register(name, operand))
			return false;
		operand->in_memory = true;
		text += length;
		if (strcmp(text, "]") == 0)
			return true;
	}
	text += strspn(text, ", #");
	char *end;
	operand->sum.offset = (int64_t)strtoull(text, &end, 0);
	return end != text && strcmp(end, operand->in_memory ? "]" : "") == 0;
}

static bool is_address_of_code(uint32_t word)
{
	return is(word, 0x1f000000, 0x10000000);
}

static bool is_literal_load(uint32_t word)
{
	return is(word, 0x3b000000, 0x18000000);
}

/* Exclusive and ordered accesses, and compare-and-swap. */
static bool is_exclusive_class(uint32_t word)
{
	return is(word, 0x3f000000, 0x08000000);
}

static bool is_hint(uint32_t word)
{
	return is(word, 0xfffff01f, 0xd503201f);
}

/* xpaclri, and signing or checking with the stack pointer or zero. */
static bool hint_changes_link(uint32_t word)
{
	return bits(word, 5, 7) == 7 || bits(word, 8, 4) == 3;
}

static TakenWhen condition_table(uint32_t condition)
{
	const TakenWhen overflow = 0xaaaaaaaa, carry = 0xcccccccc, zero = 0xf0f0f0f0, sign = 0xff00ff00;
	const TakenWhen at_least = ~(sign ^ overflow);
	const TakenWhen conditions[] = {
		zero, carry, sign, overflow, carry & ~zero, at_least, at_least & ~zero, TAKEN_ALWAYS};
	TakenWhen table = conditions[condition >> 1];
	return condition & 1 && condition != 15 ? ~table : table;
}

/* The distance to a direct jump's or call's target; false for anything else. */
static bool direct_distance(uint32_t word, int64_t *distance)
{
	if (is(word, 0x7c000000, 0x14000000))
		*distance = signed_bits(word, 0, 26) * 4;
	else if (is(word, 0xff000000, 0x54000000) || is(word, 0x7e000000, 0x34000000))
		*distance = signed_bits(word, 5, 19) * 4;
	else if (is(word, 0x7e000000, 0x36000000))
		*distance = signed_bits(word, 5, 14) * 4;
	else
		return false;
	return true;
}

static void decode_direct(uint32_t word, Instruction *instruction)
{
	if (is(word, 0x7c000000, 0x14000000)) {
		instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		return;
	}
	bool by_flags = is(word, 0xff000000, 0x54000000);
	instruction->flow = FLOW_BRANCH;
	instruction->taken_when = by_flags ? condition_table(bits(word, 0, 4)) : TAKEN_UNKNOWN;
	if (by_flags && bits(word, 4, 1))
		instruction->hazard = "a hinted branch, which the kernel does not simulate";
}

static void decode_by_register(uint32_t word, Instruction *instruction)
{
	static const Flow flows[] = {FLOW_JUMP_INDIRECT, FLOW_CALL_INDIRECT, FLOW_RETURN, FLOW_TRAP};
	instruction->flow = bits(word, 23, 1) ? FLOW_TRAP : flows[bits(word, 21, 2)];
	instruction->emulated = is(word, 0xff9ffc1f, 0xd61f0000) && instruction->flow != FLOW_TRAP;
	if (!instruction->emulated)
		instruction->hazard = "an authenticating jump or return, which the kernel refuses to probe";
}

static void decode_system(uint32_t word, Instruction *instruction)
{
	uint32_t hint = bits(word, 5, 7);
	bool pads = hint == 0 || (hint & ~6U) == 32;
	bool signs = hint == 7 || hint == 8 || hint == 10 || (hint >= 24 && hint <= 27);
	bool is_barrier = is(word, 0xfffff01f, 0xd503301f), reads_state = is(word, 0xfff00000, 0xd5300000);
	if (is_hint(word) && pads)
		instruction->flow = FLOW_FILLER;
	else if (is(word, 0xff000000, 0xd4000000))
		instruction->flow = is(word, 0xffe0001f, 0xd4000001) ? FLOW_SYSTEM : FLOW_TRAP;
	if (is_hint(word) ? !pads && !signs : !is_barrier && !reads_state)
		instruction->hazard = "a system instruction, which the kernel refuses to probe";
}

static void decode_exclusive(uint32_t word, Instruction *instruction)
{
	instruction->hazard = "an exclusive or ordered access, which the kernel refuses to probe";
	if (!bits(word, 23, 1) && (!bits(word, 21, 1) || word >> 31))
		instruction->reservation = bits(word, 22, 1) ? RESERVATION_OPENS : RESERVATION_CLOSES;
}

bool processor_decode(const uint8_t *bytes, size_t available, uint64_t address, Instruction *instruction)
{
	uint32_t word;
	if (available < sizeof word || address % sizeof word)
		return false;
	memcpy(&word, bytes, sizeof word);
	*instruction = (Instruction){.address = address, .taken_when = TAKEN_ALWAYS, .length = sizeof word};
	int64_t distance;
	if (word >> 16 == 0) {
		instruction->flow = FLOW_TRAP;
		instruction->hazard = "a trap instruction, which cannot be probed";
	} else if (direct_distance(word, &distance)) {
		instruction->target = address + (uint64_t)distance;
		decode_direct(word, instruction);
		instruction->emulated = !instruction->hazard;
	} else if (is(word, 0xfe000000, 0xd6000000)) {
		decode_by_register(word, instruction);
	} else if (is(word, 0x1c000000, 0x14000000)) {
		decode_system(word, instruction);
	} else if (is_address_of_code(word)) {
		uint64_t offset = (uint64_t)(signed_bits(word, 5, 19) * 4) + bits(word, 29, 2);
		instruction->target = word >> 31 ? (address & ~UINT64_C(0xfff)) + (offset << 12) : address + offset;
		instruction->emulated = true;
	} else if (is_literal_load(word)) {
		instruction->target = address + (uint64_t)(signed_bits(word, 5, 19) * 4);
		instruction->hazard = "a load of a literal, which kernels refuse to probe or simulate wrongly";
	} else if (is_exclusive_class(word)) {
		decode_exclusive(word, instruction);
	} else if (is(word, 0x3b200c00, 0x19000400)) {
		instruction->hazard = "part of a memory copy, which must run in one piece";
	}
	return bits(word, 25, 4) != 1 && bits(word, 25, 4) != 3;
}

static void set_destination(Effects *effects, int8_t number)
{
	effects->destination = number;
	effects->writes |= register_bit(number);
}

static void set_sum(Effects *effects, Sum sum)
{
	effects->operation = OPERATION_SUM;
	effects->sum = sum;
	effects->reads |= register_bit(sum.base) | register_bit(sum.index);
}

static void note_immediate(uint32_t word, const Instruction *instruction, Effects *effects)
{
	uint32_t group = bits(word, 23, 3), variant = bits(word, 29, 2);
	bool may_write_stack = group == 2 ? !(variant & 1) : group == 3 || (group == 4 && variant != 3);
	set_destination(effects, may_write_stack ? or_stack(word, 0) : or_zero(word, 0));
	if (is_address_of_code(word)) {
		set_sum(effects, (Sum){NO_REGISTER, NO_REGISTER, 1, (int64_t)instruction->target});
	} else if (group == 2) {
		int64_t amount = (int64_t)bits(word, 10, 12) << (bits(word, 22, 1) * 12);
		set_sum(effects, (Sum){or_stack(word, 5), NO_REGISTER, 1, variant & 2 ? -amount : amount});
	} else if (is(word, 0x7f800000, 0x52800000)) { /* movz */
		uint64_t constant = (uint64_t)bits(word, 5, 16) << (bits(word, 21, 2) * 16);
		set_sum(effects, (Sum){NO_REGISTER, NO_REGISTER, 1, (int64_t)constant});
	} else if (group != 5) {
		effects->reads = register_bit(or_zero(word, 5)) | (group == 7 ? register_bit(or_zero(word, 16)) : 0);
	}
}

static void note_registers(uint32_t word, Effects *effects)
{
	bool adds = is(word, 0x1f000000, 0x0b000000), extends = adds && bits(word, 21, 1);
	bool only_sets_flags = is(word, 0x1fe00000, 0x1a400000),
		 has_one_source = is(word, 0x5fe00000, 0x5ac00000);
	Sum sum = {extends ? or_stack(word, 5) : or_zero(word, 5), or_zero(word, 16), 1, 0};
	effects->reads = register_bit(sum.base);
	if (!has_one_source && !(only_sets_flags && bits(word, 11, 1)))
		effects->reads |= register_bit(sum.index);
	if (is(word, 0x1f000000, 0x1b000000))
		effects->reads |= register_bit(or_zero(word, 10));
	if (!only_sets_flags)
		set_destination(effects, extends && !bits(word, 29, 1) ? or_stack(word, 0) : or_zero(word, 0));

	uint32_t shift = bits(word, 10, extends ? 3 : 6);
	bool moves = is(word, 0x7fe0ffe0, 0x2a0003e0);
	if (moves || (adds && !bits(word, 30, 1) && !bits(word, 22, 2) && shift <= 4)) {
		sum.scale = (uint8_t)(1U << shift);
		effects->is_signed = extends && bits(word, 15, 1);
		set_sum(effects, sum);
	}
}

static void note_transfer(Effects *effects, bool loads, RegisterSet registers)
{
	effects->reads_memory = loads;
	effects->writes_memory = !loads;
	*(loads ? &effects->writes : &effects->reads) |= registers;
}

/* The base moves by the offset, before the access or after it. */
static void note_write_back(Effects *effects, bool after)
{
	effects->writes |= register_bit(effects->sum.base);
	if (effects->sum.base == SP)
		effects->stack_change = (int32_t)effects->sum.offset;
	if (after)
		effects->sum.offset = 0;
}

static void note_pair(uint32_t word, Effects *effects)
{
	bool is_vector = bits(word, 26, 1);
	uint32_t size = 4U << (is_vector ? bits(word, 30, 2) : word >> 31);
	effects->size = (uint16_t)(2 * size);
	effects->sum.offset = signed_bits(word, 15, 7) * size;
	note_transfer(effects, bits(word, 22, 1),
	              is_vector ? 0 : register_bit(or_zero(word, 0)) | register_bit(or_zero(word, 10)));
	if (bits(word, 23, 1))
		note_write_back(effects, !bits(word, 24, 1));
}

static void note_single(uint32_t word, Effects *effects)
{
	bool is_vector = bits(word, 26, 1);
	uint32_t kind = bits(word, 22, 2), scale = bits(word, 30, 2) + (is_vector && kind >= 2 ? 4 : 0);
	bool loads = is_vector ? kind & 1 : kind != 0, prefetches = !is_vector && scale == 3 && kind == 2;
	effects->size = (uint16_t)(1U << scale);
	if (!prefetches)
		note_transfer(effects, loads, is_vector ? 0 : register_bit(or_zero(word, 0)));
	if (loads && !is_vector && !prefetches) {
		effects->operation = OPERATION_LOAD;
		effects->destination = or_zero(word, 0);
		effects->is_signed = kind >= 2;
	}
	if (bits(word, 24, 1)) {
		effects->sum.offset = (int64_t)bits(word, 10, 12) << scale;
	} else if (bits(word, 21, 1)) {
		effects->sum.index = or_zero(word, 16);
		effects->sum.scale = (uint8_t)(bits(word, 12, 1) ? effects->size : 1);
		effects->reads |= register_bit(effects->sum.index);
	} else {
		effects->sum.offset = signed_bits(word, 12, 9);
		if (bits(word, 10, 1))
			note_write_back(effects, !bits(word, 11, 1));
	}
}

/* Atomics, vector structures and SVE: assumed to do anything to whatever their fields could name. */
static void note_anything(uint32_t word, Effects *effects)
{
	RegisterSet named =
		register_bit(or_zero(word, 0)) | register_bit(or_zero(word, 5)) | register_bit(or_zero(word, 16));
	effects->reads |= named;
	effects->writes |= named | (bits(word, 25, 4) == 2 ? register_bit(or_stack(word, 0)) : 0);
	effects->reads_memory = effects->writes_memory = effects->may_trap = true;
}

static void note_access(uint32_t word, Effects *effects)
{
	if (is_literal_load(word)) {
		set_destination(effects, (int8_t)(bits(word, 26, 1) ? NO_REGISTER : or_zero(word, 0)));
		return;
	}
	effects->sum.base = or_stack(word, 5);
	effects->reads = register_bit(effects->sum.base);
	if (is(word, 0x3a000000, 0x28000000))
		note_pair(word, effects);
	else if (is(word, 0x3b000000, 0x39000000) || is(word, 0x3b200000, 0x38000000) ||
	         is(word, 0x3b200c00, 0x38200800))
		note_single(word, effects);
	else
		note_anything(word, effects);
}

static void note_control(uint32_t word, const Instruction *instruction, Effects *effects)
{
	if (is(word, 0xfe000000, 0xd6000000))
		set_sum(effects, (Sum){NO_REGISTER, or_zero(word, 5), 1, 0});
	else if (is(word, 0x7c000000, 0x34000000))
		effects->reads = register_bit(or_zero(word, 0));
	else if (is(word, 0xfff00000, 0xd5300000))
		set_destination(effects, or_zero(word, 0));
	else if (is_hint(word) && hint_changes_link(word))
		effects->reads = effects->writes = register_bit(LR);
	else if (instruction->flow == FLOW_ON && !is_hint(word))
		effects->writes_memory = effects->may_trap = true;
	if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT)
		effects->writes |= register_bit(LR);
}

/* Few of these touch a general register: conversions, and moves to and from a lane. */
static void note_vector(uint32_t word, Effects *effects)
{
	bool converts = is(word, 0x5f20fc00, 0x1e200000) || is(word, 0x5f200000, 0x1e000000);
	bool copies = is(word, 0x9fe08400, 0x0e000400);
	uint32_t conversion = bits(word, 16, 3), copy = bits(word, 11, 4);
	if (converts ? conversion == 2 || conversion == 3 || conversion == 7 : copies && (copy == 1 || copy == 3))
		effects->reads = register_bit(or_zero(word, 5));
	else if (converts || (copies && (copy == 5 || copy == 7) && !bits(word, 29, 1)))
		set_destination(effects, or_zero(word, 0));
}

void processor_effects(const uint8_t *bytes, const Instruction *instruction, Effects *effects)
{
	uint32_t word;
	memcpy(&word, bytes, sizeof word);
	*effects = (Effects){.destination = NO_REGISTER, .sum = {NO_REGISTER, NO_REGISTER, 1, 0}};
	if (is(word, 0x1c000000, 0x10000000))
		note_immediate(word, instruction, effects);
	else if (is(word, 0x1c000000, 0x14000000))
		note_control(word, instruction, effects);
	else if (is(word, 0x0a000000, 0x08000000))
		note_access(word, effects);
	else if (is(word, 0x0e000000, 0x0a000000))
		note_registers(word, effects);
	else if (is(word, 0x0e000000, 0x0e000000))
		note_vector(word, effects);
	else
		note_anything(word, effects);

	const Sum *sum = &effects->sum;
	effects->is_narrow = effects->operation == OPERATION_SUM && !(word >> 31) && !is_address_of_code(word);
	if (effects->destination == SP && effects->operation == OPERATION_SUM && sum->base == SP &&
	    sum->index == NO_REGISTER)
		effects->stack_change = (int32_t)sum->offset;
	effects->stack_known = effects->stack_change || !(effects->writes & register_bit(SP));
}

void processor_scan_jumps(const uint8_t *bytes, size_t length, uint64_t address, Reach reach,
                          JumpFound *found, void *context)
{
	uint32_t word;
	int64_t distance;
	for (size_t i = -address % sizeof word; reach == REACH_LONG && i + sizeof word <= length;
	     i += sizeof word) {
		memcpy(&word, bytes + i, sizeof word);
		if (direct_distance(word, &distance))
			found(context, address + i, address + i + (uint64_t)distance);
	}
}
