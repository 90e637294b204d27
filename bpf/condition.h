// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Fetches a plan's values and decides its condition. */
#pragma once

#include "bpf/values.h"

/* For in(POINT): OUTCOME_EQUAL if the hit is beneath the point, or OUTCOME_LESS. No plan asks for it yet. */
static __always_inline enum outcome condition_is_inside(const struct values *values __attribute__((unused)),
                                                        __u64 point __attribute__((unused)))
{
	return OUTCOME_UNKNOWN;
}

#include "bpf/condition_steps.h"

/* Fetches the values of one phase into the event, and decides as much as that phase can. */
__noinline int values_evaluate(struct values *values, const struct plan *plan, __u32 phase)
{
	if (!values || !plan)
		return VERDICT_PASS;
	values_fetch(values, plan, phase);
	return condition_decide(values, &plan->condition, phase != 0);
}
