/* A plan's condition, as the kernel side runs it. */
#include "engine/attach/plans.h"

#include "engine/system/arrays.h"

static bool is_decided_at_return(const ValuePlan *plan, const ValueTest *test)
{
	return test->subject == SUBJECT_DURATION ||
	       (test->subject == SUBJECT_VALUE && g_array_index(plan->values, Value, test->value).at_return);
}

static guint count_return_tests(const ValuePlan *plan)
{
	guint count = 0;

	ARRAY_FOREACH (const ValueTest, test, plan->tests)
		count += is_decided_at_return(plan, test);
	return count;
}

bool plan_tests_entry(const ValuePlan *plan)
{
	return plan && count_return_tests(plan) < array_length(plan->tests);
}

bool plan_tests_return(const ValuePlan *plan)
{
	return plan && count_return_tests(plan) > 0;
}

bool plan_tests_duration(const ValuePlan *plan)
{
	for (guint i = 0; plan && i < array_length(plan->tests); i++)
		if (g_array_index(plan->tests, ValueTest, i).subject == SUBJECT_DURATION)
			return true;
	return false;
}

static void compile_test(const ValueTest *test, const struct plan *plan, struct test *out)
{
	static const enum test_subject subjects[] = {
		[SUBJECT_VALUE] = TEST_VALUE, [SUBJECT_DURATION] = TEST_DURATION, [SUBJECT_PID] = TEST_PID,
		[SUBJECT_TID] = TEST_TID,     [SUBJECT_COMM] = TEST_COMM,
	};
	static const uint8_t passes[] = {
		[COMPARE_EQUAL] = OUTCOME_EQUAL,     [COMPARE_NOT_EQUAL] = OUTCOME_LESS | OUTCOME_GREATER,
		[COMPARE_LESS] = OUTCOME_LESS,       [COMPARE_LESS_OR_EQUAL] = OUTCOME_LESS | OUTCOME_EQUAL,
		[COMPARE_GREATER] = OUTCOME_GREATER, [COMPARE_GREATER_OR_EQUAL] = OUTCOME_GREATER | OUTCOME_EQUAL,
	};

	out->subject = subjects[test->subject];
	out->passes = passes[test->comparison];
	out->number = test->number;
	out->flags = test->subject == SUBJECT_DURATION ? FETCH_AT_RETURN : 0;
	if (test->subject == SUBJECT_VALUE) {
		out->value = test->value;
		out->flags = plan->fetch[test->value].flags;
		out->string_slot = plan->fetch[test->value].string_slot;
	}
	if (test->string)
		g_strlcpy(out->string, test->string, sizeof(out->string));
}

void plan_compile_condition(const ValuePlan *plan, struct plan *out)
{
	ARRAY_FOREACH (const ValueTest, test, plan->tests)
		compile_test(test, out, &out->test[out->tests++]);
}
