// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A condition as the kernel side runs it: steps that calculate or test, each of which names a later one. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#define CONDITION_STEPS 32
#define CONDITION_TEXT_BYTES 512
/* Where a test leads when it decides the condition. Passing is running off the last step. */
#define CONDITION_FAILS 0xff

enum step_kind {
	DO_COMPARE,
	DO_SAME_TEXT, /* the left term is a string; the right one a string or a text */
	DO_MATCH,     /* likewise, with a pattern for the text */
	DO_INSIDE, /* in(POINT); the left term's number says which, and the right one's is its code_name_hash() */
	DO_BIT_OR,
	DO_BIT_XOR,
	DO_BIT_AND,
	DO_SHIFT_LEFT,
	DO_SHIFT_RIGHT,
	DO_ADD,
	DO_SUBTRACT,
	DO_MULTIPLY,
	DO_DIVIDE,
	DO_REMAINDER,
};

/* What a step finds. A test other than a comparison finds OUTCOME_EQUAL for yes, and OUTCOME_LESS for no. */
enum outcome {
	OUTCOME_UNKNOWN = 0,
	OUTCOME_LESS = 1 << 0,
	OUTCOME_EQUAL = 1 << 1,
	OUTCOME_GREATER = 1 << 2,
};

enum term_source {
	FROM_CONSTANT,
	FROM_VALUE,
	FROM_STEP,
};

struct term {
	__u64 number; /* of a constant; a text's length */
	__u8 source;
	__u8 index;       /* of the value or step */
	bool is_signed;   /* of a value; of a constant, that it is negative */
	__u8 string_slot; /* of a string */
	__u16 text;       /* where a text starts; a multiple of 8 */
};

struct step {
	__u8 kind;
	__u8 passes; /* the outcomes that make it true */
	__u8 if_true;
	__u8 if_false;
	struct term left;
	struct term right;
};

/* A denial is folded into `passes`, so a true step never makes the condition false. */
struct condition {
	__u32 steps;
	__u32 return_steps;  /* a bit for each step that needs the return */
	__u32 settled_steps; /* and for each that the return can skip, since the call would not be open without it
	                      */
	struct step step[CONDITION_STEPS];
	__u64 texts[CONDITION_TEXT_BYTES / sizeof(__u64)];
};

/* Two's complement: the number is `low`, less 2^64 if `high` is -1. Any `high` but that and 0 is no number.
 */
struct whole {
	__u64 low;
	__s64 high;
};

/* How far a string has been matched against a pattern. */
struct matching {
	__u32 length;
	__u32 in_string;
	__u32 in_pattern;
	__u32 past_star; /* where the pattern goes on after the last star; 0 before the first */
	__u32 star_end;  /* and where in the string that star now ends */
	__u8 outcome;
	bool is_cut;
	bool is_in_character; /* a ? has taken a character's first byte */
};

/* In a map and not on the stack, so that the verifier does not follow each value that it may hold. */
struct condition_workspace {
	struct whole results[CONDITION_STEPS];
	struct matching matching;
};
