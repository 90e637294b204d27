// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Arithmetic on whole numbers of 65 bits, in which signed and unsigned values keep their meaning. */
#pragma once

#include "bpf/shared_condition.h"

#define NO_NUMBER ((struct whole){.high = 1})

static __always_inline bool is_number(struct whole number)
{
	return (__u64)number.high + 1 <= 1;
}

static __always_inline enum outcome compare_numbers(struct whole left, struct whole right)
{
	if (!is_number(left) || !is_number(right))
		return OUTCOME_UNKNOWN;
	if (left.high != right.high)
		return left.high ? OUTCOME_LESS : OUTCOME_GREATER;
	return left.low == right.low ? OUTCOME_EQUAL : left.low < right.low ? OUTCOME_LESS : OUTCOME_GREATER;
}

static __always_inline struct whole with_sign(__u64 size, bool is_negative)
{
	return is_negative && size ? (struct whole){-size, -1} : (struct whole){size, 0};
}

/* BPF divides without signs, so these work on the sizes of the numbers, which must fit in 64 bits. */
static __always_inline struct whole scale(enum step_kind kind, struct whole left, struct whole right)
{
	__u64 a = left.high ? -left.low : left.low, b = right.high ? -right.low : right.low;
	bool is_negative = left.high != right.high;

	if ((left.high && !a) || (right.high && !b))
		return NO_NUMBER;
	/* Seeing the test for overflow as one, clang would ask for a multiplication of 128 bits. */
	if (kind == DO_MULTIPLY)
		return (a | b) >> 32 && b && a > opaque(~0ULL) / b ? NO_NUMBER : with_sign(a * b, is_negative);
	if (!b)
		return NO_NUMBER;
	return kind == DO_DIVIDE ? with_sign(a / b, is_negative) : with_sign(a % b, left.high);
}

static __always_inline struct whole calculate(enum step_kind kind, struct whole left, struct whole right)
{
	if (!is_number(left) || !is_number(right))
		return NO_NUMBER;
	if (kind == DO_SHIFT_LEFT || kind == DO_SHIFT_RIGHT) {
		if (right.high || right.low > 63)
			return NO_NUMBER;
		if (kind == DO_SHIFT_RIGHT)
			return (struct whole){((left.low ^ left.high) >> right.low) ^ left.high, left.high};
		kind = DO_MULTIPLY;
		right.low = 1ULL << right.low;
	}
	switch (kind) {
	case DO_BIT_OR:
		return (struct whole){left.low | right.low, left.high | right.high};
	case DO_BIT_XOR:
		return (struct whole){left.low ^ right.low, left.high ^ right.high};
	case DO_BIT_AND:
		return (struct whole){left.low & right.low, left.high & right.high};
	case DO_ADD:
		return (struct whole){left.low + right.low,
		                      left.high + right.high + (left.low + right.low < left.low)};
	case DO_SUBTRACT:
		return (struct whole){left.low - right.low, left.high - right.high - (left.low < right.low)};
	default:
		return scale(kind, left, right);
	}
}
