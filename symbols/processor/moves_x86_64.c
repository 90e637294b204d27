/* The x86-64 instructions that only copy bytes, as prologues use them to put arguments away. */
#include "symbols/processor/x86_64.h"

#define VECTOR_REGISTERS 16

static int8_t vector_number(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	int index = (int)whole - ZYDIS_REGISTER_ZMM0;
	return (int8_t)(index >= 0 && index < VECTOR_REGISTERS ? XMM0 + index : NO_REGISTER);
}

static Storage storage_of(const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && memory->index == ZYDIS_REGISTER_NONE &&
	    memory->segment != ZYDIS_REGISTER_FS && memory->segment != ZYDIS_REGISTER_GS)
		return (Storage){true, general_number(memory->base), (int32_t)memory->disp.value};
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return (Storage){.number = NO_REGISTER};
	ZydisRegister name = operand->reg.value;
	if (general_number(name) == NO_REGISTER)
		return (Storage){.number = vector_number(name)};
	return (Storage){false, general_number(name), name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH};
}

static bool copies(ZydisMnemonic mnemonic)
{
	static const ZydisMnemonic mnemonics[] = {
		ZYDIS_MNEMONIC_MOV,     ZYDIS_MNEMONIC_MOVZX,   ZYDIS_MNEMONIC_MOVSX,   ZYDIS_MNEMONIC_MOVSXD,
		ZYDIS_MNEMONIC_MOVD,    ZYDIS_MNEMONIC_MOVQ,    ZYDIS_MNEMONIC_MOVSS,   ZYDIS_MNEMONIC_MOVSD,
		ZYDIS_MNEMONIC_MOVAPS,  ZYDIS_MNEMONIC_MOVUPS,  ZYDIS_MNEMONIC_MOVAPD,  ZYDIS_MNEMONIC_MOVUPD,
		ZYDIS_MNEMONIC_MOVDQA,  ZYDIS_MNEMONIC_MOVDQU,  ZYDIS_MNEMONIC_MOVLPS,  ZYDIS_MNEMONIC_MOVLPD,
		ZYDIS_MNEMONIC_VMOVD,   ZYDIS_MNEMONIC_VMOVQ,   ZYDIS_MNEMONIC_VMOVSS,  ZYDIS_MNEMONIC_VMOVSD,
		ZYDIS_MNEMONIC_VMOVAPS, ZYDIS_MNEMONIC_VMOVUPS, ZYDIS_MNEMONIC_VMOVDQA, ZYDIS_MNEMONIC_VMOVDQU,
	};
	for (size_t i = 0; i < sizeof mnemonics / sizeof *mnemonics; i++)
		if (mnemonics[i] == mnemonic)
			return true;
	return false;
}

int processor_moves(const uint8_t *bytes, const Instruction *instruction, Move moves[MOVES_MAX])
{
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	if (!decode_operands(bytes, instruction, &decoded, operands) || decoded.operand_count_visible == 0)
		return 0;
	Storage first = storage_of(&operands[0]);
	if (decoded.mnemonic == ZYDIS_MNEMONIC_PUSH && decoded.operand_width == 64) {
		moves[0] = (Move){first, {true, RSP, -8}, 8, false};
		return 1;
	}
	if (first.number == NO_REGISTER || !(operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return 0;
	bool has_source = decoded.operand_count_visible == 2;
	int size =
		has_source ? (operands[0].size < operands[1].size ? operands[0].size : operands[1].size) / 8 : 0;
	if (has_source && copies(decoded.mnemonic) && operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    size <= MOVE_BYTES_MAX)
		moves[0] = (Move){storage_of(&operands[1]), first, (uint8_t)size, false};
	else if (has_source && decoded.mnemonic == ZYDIS_MNEMONIC_AND &&
	         operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[1].imm.value.u == 1)
		moves[0] = (Move){first, first, 1, true};
	else if (!first.in_memory && first.number >= XMM0)
		moves[0] = (Move){{.number = NO_REGISTER}, first, MOVE_BYTES_MAX, false};
	else
		return 0;
	return 1;
}
