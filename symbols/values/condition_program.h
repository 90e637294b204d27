/* A condition, compiled for one place: steps that calculate or test, each of which leads to a later one. */
#pragma once

#include "symbols/spec/condition.h"

#define CONDITION_STEPS_MAX 32
#define CONDITION_TEXTS_MAX 512 /* bytes, each text with its NUL being rounded up to 8 */
#define STEP_TO_FAILURE UINT8_MAX

typedef enum {
	TERM_CONSTANT,
	TERM_VALUE,
	TERM_STEP, /* the result of an earlier one */
} TermKind;

typedef struct {
	TermKind kind;
	uint8_t index; /* of the value in the plan, or of the step */
	Whole number;
} Term;

typedef struct {
	NodeKind kind; /* a comparison, arithmetic or NODE_INSIDE */
	Term left;     /* of in(): the index of its node, as a constant */
	Term right;
	GBytes *text;    /* in place of `right`, where `left` is a string; of in(), its point. With no NUL */
	bool is_denied;  /* it is true when its test is false */
	bool at_return;  /* it needs a value of the return */
	bool is_settled; /* it belongs to a part that must hold, and that the entry decides alone */
	uint8_t if_true; /* the next step; past the last one, the condition holds */
	uint8_t if_false;
} ConditionStep;

/* Clears a ConditionStep. */
void condition_step_clear(void *step);
/* Makes each value's index into `indexes[index]`. */
void condition_renumber(GArray *steps, const uint8_t *indexes);
