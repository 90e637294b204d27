/* What the files for x86-64 share. */
#pragma once

#include "symbols/processor/processor.h"

#include <Zydis/Zydis.h>

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP,
	XMM0,
};

/* The number of the general register that this is, or is a part of; otherwise NO_REGISTER. */
int8_t general_number(ZydisRegister name);

/* For an instruction that processor_decode() has accepted. */
bool decode_operands(const uint8_t *bytes, const Instruction *instruction, ZydisDecodedInstruction *decoded,
                     ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]);
