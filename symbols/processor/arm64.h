/* What the files for arm64 share: register numbers, and the fields of an instruction word. */
#pragma once

#include "symbols/processor/processor.h"

enum {
	FP = 29,
	LR = 30,
	SP = 31,
	PC = 32,
	V0 = 64,
};

static inline uint32_t bits(uint32_t word, int first, int count)
{
	return word >> first & ((1U << count) - 1);
}

static inline int64_t signed_bits(uint32_t word, int first, int count)
{
	int64_t sign = INT64_C(1) << (count - 1);
	return ((int64_t)bits(word, first, count) ^ sign) - sign;
}

static inline bool is(uint32_t word, uint32_t mask, uint32_t pattern)
{
	return (word & mask) == pattern;
}

/* Register 31 is the stack pointer in some fields, and zero in the others. */
static inline int8_t or_stack(uint32_t word, int first)
{
	return (int8_t)bits(word, first, 5);
}

static inline int8_t or_zero(uint32_t word, int first)
{
	return (int8_t)(bits(word, first, 5) == SP ? NO_REGISTER : or_stack(word, first));
}
