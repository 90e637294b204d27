// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Runs a condition on the values that have been fetched. This is plain C, which a unit test compiles too: the
 * including file supplies `struct values`, bpf_loop() and condition_is_inside().
 *
 * The steps only jump forward. A test of an unreadable value is unknown. The compiler has pushed each `!`
 * down into the tests, so a true test can never make the condition fail. The steps therefore run with unknown
 * tests false and, if that fails, again with them true. A hit that passes only the second time depends on the
 * unreadable value, and is counted as untested. At a function's entry, tests that need the return count as
 * true.
 */
#pragma once

#include "bpf/condition_numbers.h"
#include "bpf/condition_text.h"

enum verdict {
	VERDICT_PASS, /* at the entry: as far as can be told before the return */
	VERDICT_FAIL,
	VERDICT_UNREADABLE,
	VERDICT_DOUBTFUL, /* it cannot pass, but only the return can tell which of the other two it is */
};

/* Among an event's `failed` bits, above those of its values: the entry's verdict was VERDICT_DOUBTFUL. */
#define FAILED_IN_DOUBT (1ULL << 63)

static __always_inline struct whole number_of(const struct values *values, const struct term *term)
{
	const struct event_record *event = &values->call.event;

	if (term->source == FROM_CONSTANT)
		return (struct whole){term->number, -(__s64)term->is_signed};
	if (term->source == FROM_STEP)
		return values->workspace.results[term->index % CONDITION_STEPS];
	if (event->failed >> (term->index % PLAN_VALUES) & 1)
		return NO_NUMBER;

	__u64 number = event->values[term->index % PLAN_VALUES];

	return (struct whole){number, (__s64)number >> 63 & -(__s64)term->is_signed};
}

__noinline int condition_compare(const struct values *values, const struct step *step)
{
	if (!values || !step)
		return OUTCOME_UNKNOWN;
	return compare_numbers(number_of(values, &step->left), number_of(values, &step->right));
}

__noinline int condition_calculate(struct values *values, const struct step *step, __u32 index)
{
	if (values && step)
		values->workspace.results[index % CONDITION_STEPS] =
			calculate(step->kind, number_of(values, &step->left), number_of(values, &step->right));
	return OUTCOME_EQUAL;
}

/* Returns the index of the next step, plus MET_UNKNOWN if this one could not tell. */
#define MET_UNKNOWN 0x100

static __always_inline __u32 run_step(struct values *values, const struct condition *condition, __u32 index,
                                      bool unknown_is_true)
{
	const struct step *step = &condition->step[index % CONDITION_STEPS];
	int outcome;

	if (step->kind == DO_COMPARE)
		outcome = condition_compare(values, step);
	else if (step->kind == DO_SAME_TEXT)
		outcome = condition_same_text(values, condition, step);
	else if (step->kind == DO_MATCH)
		outcome = condition_match(values, condition, step);
	else if (step->kind == DO_INSIDE)
		outcome = condition_is_inside(values, step->left.number, index);
	else
		outcome = condition_calculate(values, step, index);
	if (outcome == OUTCOME_UNKNOWN)
		return (unknown_is_true ? step->if_true : step->if_false) | MET_UNKNOWN;
	return outcome & step->passes ? step->if_true : step->if_false;
}

/* VERDICT_UNREADABLE if it failed after a step that could not tell. */
static __always_inline enum verdict run_steps(struct values *values, const struct condition *condition,
                                              bool at_return, bool unknown_is_true)
{
	bool is_in_doubt = values->call.event.failed & FAILED_IN_DOUBT;
	__u32 pending = at_return ? 0 : condition->return_steps;
	__u32 skipped = at_return && !is_in_doubt ? condition->settled_steps : 0;
	__u32 next = 0, met = 0;

	for (__u32 turn = 0; turn < CONDITION_STEPS && next < opaque(condition->steps); turn++) {
		__u32 index = next % CONDITION_STEPS;

		if (skipped >> index & 1)
			next = index + 1;
		else if (pending >> index & 1)
			next = condition->step[index].if_true;
		else
			next = run_step(values, condition, index, unknown_is_true);
		met |= next;
		next &= ~MET_UNKNOWN;
	}
	return next != CONDITION_FAILS ? VERDICT_PASS : met & MET_UNKNOWN ? VERDICT_UNREADABLE : VERDICT_FAIL;
}

/*
 * What passes with every unknown step false would pass whatever they were, and what fails with all of them
 * true would fail. Only between the two does the outcome depend on them. At the entry, the return's steps are
 * true.
 */
static __always_inline enum verdict condition_decide(struct values *values, const struct condition *condition,
                                                     bool at_return)
{
	if (!(at_return ? condition->return_steps : condition->steps))
		return VERDICT_PASS;

	enum verdict verdict = run_steps(values, condition, at_return, false);

	if (verdict != VERDICT_UNREADABLE)
		return verdict;
	if (run_steps(values, condition, at_return, true) != VERDICT_PASS)
		return VERDICT_FAIL;
	if (at_return || !condition->return_steps)
		return VERDICT_UNREADABLE;
	values->call.event.failed |= FAILED_IN_DOUBT;
	return VERDICT_DOUBTFUL;
}
