/* x86-64 under the System V ABI, and what Linux's uprobes do with its instructions. */
#include "symbols/processor/x86_64.h"

#include <ctype.h>
#include <elf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const ProcessorFacts *processor_facts(void)
{
	static const ProcessorFacts facts = {
		.elf_machine = EM_X86_64,
		.general_registers = 16,
		.stack_pointer = RSP,
		.frame_pointer = RBP,
		.link_register = NO_REGISTER,
		.program_counter = RIP,
		.goroutine = R14,
		.go_scratch = NO_REGISTER,
		.call_push = 8,
		.code_address_mask = UINT64_MAX,
		.preserved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
		.home_bytes = 32,
		.result_address = NO_REGISTER,
		.c = {{RDI, RSI, RDX, RCX, R8, R9}, 6, 8, {RAX, RDX}, 8},
		.syscall = {{RDI, RSI, RDX, R10, R8, R9}, 6, 0, {RAX, RDX}, 0},
		.syscall_number = RAX,
		.go = {{RAX, RBX, RCX, RDI, RSI, R8, R9, R10, R11}, 9, 15, {RAX, RBX}, 8},
		.lazy_relocation = R_X86_64_JUMP_SLOT,
		.eager_relocation = R_X86_64_GLOB_DAT,
		.indirect_relocation = R_X86_64_IRELATIVE,
	};
	return &facts;
}

typedef enum {
	CLASS_NONE,
	CLASS_VECTOR,
	CLASS_INTEGER,
} Class;

static bool has_long_double(const Shape *shape)
{
	for (uint32_t i = 0; i < shape->field_count && i < SHAPE_FIELDS_MAX; i++)
		if (shape->fields[i].kind == FIELD_LONG_DOUBLE)
			return true;
	return false;
}

/* The class of each eight bytes; false if the value goes in memory. A wide vector takes one register. */
static bool classify(const Shape *shape, Class classes[2])
{
	bool is_one_vector = shape->field_count == 1 && shape->fields[0].kind == FIELD_FLOAT &&
	                     shape->fields[0].size == shape->size;
	classes[0] = is_one_vector ? CLASS_VECTOR : CLASS_NONE;
	classes[1] = CLASS_NONE;
	if (is_one_vector)
		return true;
	if (shape->size > 16 || shape->is_packed || has_long_double(shape))
		return false;
	if (shape->field_count > SHAPE_FIELDS_MAX) {
		classes[0] = CLASS_INTEGER;
		classes[1] = shape->size > 8 ? CLASS_INTEGER : CLASS_NONE;
		return true;
	}
	for (uint32_t i = 0; i < shape->field_count; i++) {
		const Field *field = &shape->fields[i];
		for (uint32_t word = field->offset / 8; word < 2 && word * 8 < field->offset + field->size; word++)
			if (classes[word] != CLASS_INTEGER)
				classes[word] = field->kind == FIELD_INTEGER ? CLASS_INTEGER : CLASS_VECTOR;
	}
	return true;
}

Passing processor_pass_result(const Shape *shape, PassingState *state)
{
	Passing passing = {.way = PASSED_IN_REGISTERS, .registers = {NO_REGISTER, NO_REGISTER}};
	Class classes[2];
	if (!shape->by_reference && (shape->field_count == 1 || shape->is_complex) && has_long_double(shape))
		return passing;
	if (shape->by_reference || !classify(shape, classes)) {
		state->general++;
		return (Passing){.way = PASSED_IN_REGISTERS, .by_address = true, .registers = {RAX, NO_REGISTER}};
	}
	for (int word = 0, used = 0; word < 2; word++)
		if (classes[word] == CLASS_INTEGER)
			passing.registers[word] = processor_facts()->c.results[used++];
	return passing;
}

Passing processor_pass_argument(const Shape *shape, PassingState *state)
{
	const CallingConvention *convention = &processor_facts()->c;
	Passing passing = {.by_address = shape->by_reference, .registers = {NO_REGISTER, NO_REGISTER}};
	Class classes[2] = {CLASS_INTEGER, CLASS_NONE};
	PassingState after = *state;
	bool fits = shape->by_reference || classify(shape, classes);
	for (int word = 0; fits && word < 2; word++) {
		if (classes[word] == CLASS_VECTOR)
			fits = after.vector++ < convention->vector_count;
		else if (classes[word] == CLASS_INTEGER && (fits = after.general < convention->argument_count))
			passing.registers[word] = convention->arguments[after.general++];
	}
	if (fits) {
		*state = after;
		return passing;
	}
	state->stack = round_up(state->stack, shape->by_reference || shape->alignment < 8 ? 8 : shape->alignment);
	passing.way = PASSED_ON_STACK;
	passing.stack_offset = convention->stack_offset + state->stack;
	state->stack += shape->by_reference ? 8 : shape->size;
	return passing;
}

static ZydisDecoder quick_decoder;
static ZydisDecoder full_decoder;

static void make_decoders(void)
{
	ZydisDecoderInit(&full_decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	quick_decoder = full_decoder;
	ZydisDecoderEnableMode(&quick_decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
}

static bool is_plain(const ZydisDecodedInstruction *decoded, uint8_t first, uint8_t last)
{
	return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	       decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && decoded->opcode >= first &&
	       decoded->opcode <= last;
}

static bool tests_flags(const ZydisDecodedInstruction *decoded)
{
	return is_plain(decoded, 0x70, 0x7f) ||
	       (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	        decoded->opcode_map == ZYDIS_OPCODE_MAP_0F && (decoded->opcode & 0xf0) == 0x80);
}

static TakenWhen condition_table(uint8_t opcode)
{
	const TakenWhen carry = 0xaaaaaaaa, parity = 0xcccccccc, zero = 0xf0f0f0f0;
	const TakenWhen sign = 0xff00ff00, overflow = 0xffff0000, less = sign ^ overflow;
	const TakenWhen conditions[] = {overflow, carry, zero, carry | zero, sign, parity, less, less | zero};
	TakenWhen table = conditions[opcode >> 1 & 7];
	return opcode & 1 ? ~table : table;
}

static Flow flow_of(const ZydisDecodedInstruction *decoded)
{
	bool direct = decoded->raw.imm[0].is_relative;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_ENDBR64:
		return FLOW_FILLER;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
		return FLOW_SYSTEM;
	case ZYDIS_MNEMONIC_CALL:
		return direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
	case ZYDIS_MNEMONIC_JMP:
		return direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_IRETQ:
		return FLOW_TRAP;
	default:
		return direct ? FLOW_BRANCH : FLOW_ON;
	}
}

static const char *prefix_hazard(const ZydisDecodedInstruction *decoded, Flow flow)
{
	for (int i = 0; i < decoded->raw.prefix_count; i++) {
		uint8_t prefix = decoded->raw.prefixes[i].value;
		if (prefix == 0xf0)
			return "a locked instruction, which the kernel refuses to probe";
		if (prefix == 0x26 || prefix == 0x2e || prefix == 0x36 || prefix == 0x3e)
			return "an instruction with a segment or notrack prefix, which the kernel refuses to probe";
		if (prefix == 0x66 && (flow == FLOW_CALL || flow == FLOW_JUMP || flow == FLOW_BRANCH))
			return "a padded call or jump, which the kernel refuses to probe";
		if ((prefix == 0xf2 || prefix == 0xf3) &&
		    (is_plain(decoded, 0xa4, 0xa7) || is_plain(decoded, 0xaa, 0xaf)))
			return "a repeated string instruction, which would hit the probe once for each element";
	}
	return NULL;
}

static const char *hazard_of(const ZydisDecodedInstruction *decoded, Flow flow)
{
	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return "an AVX instruction, which some kernels skip when it is probed";
	if (flow == FLOW_SYSTEM)
		return "a system call, which is not safe to run out of place";
	if (flow == FLOW_TRAP)
		return "a trap instruction, which cannot be probed";
	/* The kernel skips opcode 0x90 whatever its prefixes make of it, and rewrites long nops into calls. */
	if ((is_plain(decoded, 0x90, 0x90) && decoded->length > 1) ||
	    (decoded->mnemonic == ZYDIS_MNEMONIC_NOP && decoded->length >= 5))
		return "a long nop, which some kernels replace when it is probed";
	if (is_plain(decoded, 0x9c, 0x9d) || is_plain(decoded, 0x8e, 0x8e) ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_XBEGIN || decoded->mnemonic == ZYDIS_MNEMONIC_XEND)
		return "an instruction that behaves differently when it is single-stepped";
	return prefix_hazard(decoded, flow);
}

static bool is_emulated(const ZydisDecodedInstruction *decoded, Flow flow)
{
	if (is_plain(decoded, 0x50, 0x57))
		return decoded->length == 1 || (decoded->length == 2 && decoded->raw.prefixes[0].value == 0x41);
	return flow == FLOW_CALL || flow == FLOW_JUMP || tests_flags(decoded) || is_plain(decoded, 0x90, 0x90);
}

/* Port access, interrupt masking and far transfers: bytes that decode like this are data. */
static bool is_foreign_to_programs(const ZydisDecodedInstruction *decoded)
{
	return is_plain(decoded, 0x6c, 0x6f) || is_plain(decoded, 0xe4, 0xe7) || is_plain(decoded, 0xec, 0xef) ||
	       is_plain(decoded, 0xfa, 0xfb) || is_plain(decoded, 0xca, 0xcb) ||
	       (is_plain(decoded, 0xcf, 0xcf) && decoded->mnemonic != ZYDIS_MNEMONIC_IRETQ);
}

bool processor_decode(const uint8_t *bytes, size_t available, uint64_t address, Instruction *instruction)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, make_decoders);
	ZydisDecodedInstruction decoded;
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&quick_decoder, NULL, bytes, available, &decoded)) ||
	    is_foreign_to_programs(&decoded))
		return false;

	Flow flow = flow_of(&decoded);
	*instruction = (Instruction){
		.address = address,
		.hazard = hazard_of(&decoded, flow),
		.taken_when = flow == FLOW_BRANCH ? TAKEN_UNKNOWN : TAKEN_ALWAYS,
		.length = decoded.length,
		.flow = flow,
	};
	instruction->emulated = !instruction->hazard && is_emulated(&decoded, flow);
	if (tests_flags(&decoded))
		instruction->taken_when = condition_table(decoded.opcode);
	if (decoded.raw.imm[0].is_relative)
		instruction->target = address + decoded.length + decoded.raw.imm[0].value.u;
	else if (decoded.raw.modrm.offset && decoded.raw.modrm.mod == 0 && decoded.raw.modrm.rm == 5)
		instruction->target = address + decoded.length + (uint64_t)decoded.raw.disp.value;
	return true;
}

int8_t general_number(ZydisRegister name)
{
	static const int8_t numbers[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
	                                 R8,  R9,  R10, R11, R12, R13, R14, R15};
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return numbers[whole - ZYDIS_REGISTER_RAX];
}

bool processor_find_register(const char *name, Operand *operand)
{
	for (ZydisRegister known = ZYDIS_REGISTER_AL; known <= ZYDIS_REGISTER_R15; known++) {
		if (strcmp(name, ZydisRegisterGetString(known)) != 0)
			continue;
		*operand = (Operand){
			.sum = {general_number(known), NO_REGISTER, 1, 0},
			.size = (uint8_t)(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, known) / 8),
			.shift = known >= ZYDIS_REGISTER_AH && known <= ZYDIS_REGISTER_BH ? 8 : 0,
		};
		return true;
	}
	return false;
}

/* Numbers and at most one symbol, joined by signs. Returns what follows; NULL if it is malformed. */
static const char *parse_displacement(const char *text, Operand *operand)
{
	while (*text && *text != '(') {
		char *end;
		int length = 0;
		text += *text == '+';
		if (isdigit((unsigned char)text[*text == '-'])) {
			operand->sum.offset = (int64_t)((uint64_t)operand->sum.offset + strtoull(text, &end, 0));
			text = end;
		} else if (!*operand->symbol && sscanf(text, "%127[A-Za-z0-9_.]%n", operand->symbol, &length) == 1) {
			text += length;
		} else {
			return NULL;
		}
	}
	return text;
}

bool processor_parse_operand(const char *text, Operand *operand)
{
	if (*text == '%')
		return processor_find_register(text + 1, operand);
	*operand = (Operand){.sum = {NO_REGISTER, NO_REGISTER, 1, 0}, .in_memory = *text != '$'};
	const char *rest = *text ? parse_displacement(text + (*text == '$'), operand) : NULL;
	if (!rest || !*rest)
		return rest != NULL;
	if (strcmp(rest, "(%rip)") == 0)
		return *operand->symbol;

	char base[8], index[8] = "";
	Operand found;
	if (sscanf(rest, "(,%%%7[a-z0-9]", index) != 1) {
		if (sscanf(rest, "(%%%7[a-z0-9],%%%7[a-z0-9]", base, index) < 1 ||
		    !processor_find_register(base, &found))
			return false;
		operand->sum.base = found.sum.base;
	}
	if (!*index)
		return true;
	size_t scale = strlen(rest) - 2;
	operand->sum.scale = rest[scale - 1] == ',' ? (uint8_t)(rest[scale] - '0') : 1;
	if (!processor_find_register(index, &found))
		return false;
	operand->sum.index = found.sum.base;
	return true;
}

static void note_memory(const ZydisDecodedOperand *operand, const Instruction *instruction, Effects *effects)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	Sum sum = {general_number(memory->base), general_number(memory->index), memory->scale,
	           memory->disp.value};
	if (memory->base == ZYDIS_REGISTER_RIP)
		sum.offset = (int64_t)instruction->target;
	effects->reads |= register_bit(sum.base) | register_bit(sum.index);

	bool pushes = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && sum.base == RSP &&
	              operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	if (pushes && effects->reads_memory)
		return;
	if (pushes)
		sum.offset = -(operand->size / 8);
	effects->sum = sum;
	if (memory->type == ZYDIS_MEMOP_TYPE_AGEN)
		return;
	effects->size = operand->size / 8;
	effects->thread_local = memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS;
	effects->reads_memory |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
	effects->writes_memory |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

static void note_copy(const ZydisDecodedOperand *source, Effects *effects)
{
	if (source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		effects->operation = OPERATION_LOAD;
	} else if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		effects->operation = OPERATION_SUM;
		effects->sum.offset = source->imm.value.s;
	} else if (general_number(source->reg.value) != NO_REGISTER) {
		effects->operation = OPERATION_SUM;
		effects->sum.index = general_number(source->reg.value);
	}
}

static void note_addition(const ZydisDecodedOperand *source, bool subtracts, Effects *effects)
{
	if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		effects->sum.offset = subtracts ? -source->imm.value.s : source->imm.value.s;
	else if (source->type == ZYDIS_OPERAND_TYPE_REGISTER && !subtracts)
		effects->sum.index = general_number(source->reg.value);
	else
		return;
	effects->operation = OPERATION_SUM;
	effects->sum.base = effects->destination;
}

static void note_result(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands, Effects *effects)
{
	if (operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER || operands[0].size < 32 ||
	    !(operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return;
	effects->destination = general_number(operands[0].reg.value);
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		effects->is_signed = true;
		note_copy(&operands[1], effects);
		break;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_POP:
		note_copy(&operands[mnemonic == ZYDIS_MNEMONIC_POP ? 2 : 1], effects);
		break;
	case ZYDIS_MNEMONIC_LEA:
		effects->operation = OPERATION_SUM;
		break;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		note_addition(&operands[1], mnemonic == ZYDIS_MNEMONIC_SUB, effects);
		break;
	default:
		break;
	}
}

static void note_stack(const ZydisDecodedInstruction *decoded, Effects *effects)
{
	int width = decoded->operand_width / 8;
	const Sum *sum = &effects->sum;
	effects->stack_known = true;
	if (!(effects->writes & register_bit(RSP)) || decoded->mnemonic == ZYDIS_MNEMONIC_CALL ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_RET)
		return;
	if (decoded->meta.category == ZYDIS_CATEGORY_PUSH)
		effects->stack_change = -width;
	else if (decoded->meta.category == ZYDIS_CATEGORY_POP && effects->destination != RSP)
		effects->stack_change = width;
	else if (effects->operation == OPERATION_SUM && sum->base == RSP && sum->index == NO_REGISTER)
		effects->stack_change = (int32_t)sum->offset;
	else
		effects->stack_known = false;
}

bool decode_operands(const uint8_t *bytes, const Instruction *instruction, ZydisDecodedInstruction *decoded,
                     ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&full_decoder, bytes, instruction->length, decoded, operands));
}

void processor_effects(const uint8_t *bytes, const Instruction *instruction, Effects *effects)
{
	*effects = (Effects){.destination = NO_REGISTER, .sum = {NO_REGISTER, NO_REGISTER, 1, 0}};
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	if (instruction->flow == FLOW_FILLER) {
		effects->stack_known = true;
		return;
	}
	if (!decode_operands(bytes, instruction, &decoded, operands)) {
		effects->reads = effects->writes = UINT32_MAX;
		effects->may_trap = true;
		return;
	}

	for (int i = 0; i < decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			note_memory(operand, instruction, effects);
		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		RegisterSet bit = register_bit(general_number(operand->reg.value));
		effects->reads |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? bit : 0;
		effects->writes |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? bit : 0;
	}
	if (instruction->flow == FLOW_JUMP_INDIRECT || instruction->flow == FLOW_CALL_INDIRECT)
		note_copy(&operands[0], effects);
	else if (decoded.operand_count)
		note_result(decoded.mnemonic, operands, effects);
	effects->is_narrow = decoded.operand_width < 64 || decoded.address_width < 64;
	note_stack(&decoded, effects);
	/* With one register on both sides, the result does not depend on what it held. */
	bool cancels = decoded.mnemonic == ZYDIS_MNEMONIC_XOR || decoded.mnemonic == ZYDIS_MNEMONIC_SBB;
	if (cancels && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER && effects->destination != NO_REGISTER &&
	    operands[0].reg.value == operands[1].reg.value) {
		effects->reads = 0;
		effects->operation = decoded.mnemonic == ZYDIS_MNEMONIC_XOR ? OPERATION_ZERO : OPERATION_OTHER;
	}
	effects->may_trap = decoded.mnemonic == ZYDIS_MNEMONIC_DIV || decoded.mnemonic == ZYDIS_MNEMONIC_IDIV ||
	                    decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED;
}

void processor_scan_jumps(const uint8_t *bytes, size_t length, uint64_t address, Reach reach,
                          JumpFound *found, void *context)
{
	if (reach == REACH_SHORT) {
		for (size_t i = 0; i + 2 <= length; i++)
			if (bytes[i] == 0xeb || (bytes[i] & 0xf0) == 0x70 || (bytes[i] & 0xfc) == 0xe0)
				found(context, address + i, address + i + 2 + (uint64_t)(int8_t)bytes[i + 1]);
		return;
	}
	for (size_t i = 0; i + 5 <= length; i++) {
		bool conditional = bytes[i] == 0x0f && (bytes[i + 1] & 0xf0) == 0x80 && i + 6 <= length;
		if (!conditional && (bytes[i] & 0xfe) != 0xe8)
			continue;
		int32_t distance;
		memcpy(&distance, bytes + i + 1 + conditional, sizeof distance);
		found(context, address + i, address + i + 5 + conditional + (uint64_t)distance);
	}
}
