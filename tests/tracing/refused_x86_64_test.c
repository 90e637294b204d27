#include "tests/support/support.h"

static void one_refused_point_is_marked_and_the_rest_go_on(UNUSED_STATE)
{
	Child *probetop = probetop_run("-f", "json", "--count", "step_*", "--", fixture_path("refused_x86_64"));
	json_t *report = probetop_finish(probetop);
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_int_equal(report_hits(report, "step_before"), 10);
	assert_int_equal(report_hits(report, "step_then"), 10);
	assert_string_equal(text_at(report_probe(report, "step_refused"), "state"), "failed");
	assert_matches(text_at(report_probe(report, "step_refused"), "note"), "prefix|notrack");
	assert_contains(child_err(probetop), "step_refused");
}

static void a_refused_point_alone_is_a_failure(UNUSED_STATE)
{
	Child *probetop = probetop_run("--count", "step_refused", "--", fixture_path("refused_x86_64"));
	assert_int_equal(child_wait(probetop), 1);
	assert_matches(child_err(probetop), "step_refused.*(prefix|notrack)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_refused_point_is_marked_and_the_rest_go_on),
		TEST(a_refused_point_alone_is_a_failure),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
