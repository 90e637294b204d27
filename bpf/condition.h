// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Fetches a plan's values and decides its condition. */
#pragma once

#include "bpf/enclosing.h"

static __always_inline enum outcome condition_is_inside(const struct values *values, __u64 which, __u32 step)
{
	if (values->call.inside_steps >> step & 1 || is_enclosed(values, which))
		return OUTCOME_EQUAL;
	return values->call.has_unread_frames ? OUTCOME_UNKNOWN : OUTCOME_LESS;
}

#include "bpf/condition_steps.h"

/* Added to a phase, for a span, whose ends fetch their values before they know which span it is. */
enum {
	PHASE_ONLY_FETCHES = 1 << 8,
	PHASE_ONLY_DECIDES = 1 << 9,
};

/* Fetches the values of one phase into the event, and decides as much as that phase can. */
__noinline int values_evaluate(struct values *values, const struct plan *plan, __u32 phase)
{
	if (!values || !plan)
		return VERDICT_PASS;
	if (!(phase & PHASE_ONLY_DECIDES))
		values_fetch(values, plan, phase & FETCH_AT_RETURN);
	if (phase & PHASE_ONLY_FETCHES)
		return VERDICT_PASS;
	return condition_decide(values, &plan->condition, phase & FETCH_AT_RETURN);
}
