// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Evaluates a plan's condition. */
#pragma once

#include "bpf/values.h"

enum verdict {
	VERDICT_PASS,
	VERDICT_FAIL,
	VERDICT_UNREADABLE,
};

static __always_inline __u32 compare_text(const char *text, const char *constant, const __u32 limit)
{
	for (__u32 i = 0; i < limit; i++) {
		if (text[i] != constant[i])
			return OUTCOME_LESS;
		if (!constant[i])
			break;
	}
	return OUTCOME_EQUAL;
}

__noinline int run_test(const struct values *values, const struct test *test)
{
	if (!values || !test)
		return VERDICT_FAIL;

	const struct event_record *event = &values->call.event;
	__u64 number = event->values[test->value % PLAN_VALUES];
	__u64 sign = test->flags & FETCH_SIGNED ? 1ULL << 63 : 0;
	__u32 outcome;

	if (test->subject == TEST_VALUE && event->failed >> (test->value % PLAN_VALUES) & 1)
		return VERDICT_UNREADABLE;
	if (test->subject == TEST_DURATION)
		number = event->duration_ns;
	else if (test->subject == TEST_PID)
		number = event->pid;
	else if (test->subject == TEST_TID)
		number = event->tid;

	if (test->subject == TEST_COMM)
		outcome = compare_text(event->comm, test->string, COMM_BYTES);
	else if (test->flags & FETCH_STRING)
		outcome = compare_text(values->strings.slots[test->string_slot % PLAN_STRINGS], test->string,
		                       TEST_STRING_BYTES);
	else if (number == test->number)
		outcome = OUTCOME_EQUAL;
	else
		outcome = (number ^ sign) < (test->number ^ sign) ? OUTCOME_LESS : OUTCOME_GREATER;
	return outcome & test->passes ? VERDICT_PASS : VERDICT_FAIL;
}

/* Fetches the values of one phase into the event, and runs that phase's tests. */
__noinline int values_evaluate(struct values *values, const struct plan *plan, __u32 phase)
{
	if (!values || !plan)
		return VERDICT_PASS;
	values_fetch(values, plan, phase);
	FOR_BELOW (i, plan->tests, PLAN_TESTS) {
		if ((plan->test[i].flags & FETCH_AT_RETURN) != phase)
			continue;

		enum verdict verdict = run_test(values, &plan->test[i]);

		if (verdict != VERDICT_PASS)
			return verdict;
	}
	return VERDICT_PASS;
}
