/* A kernel function over its budget. */
#include "tests/support/support.h"

/* Eight threads are nearly always asleep in it, so every slice ends with calls open. */
static void calls_that_outlast_a_slice_of_a_kernel_function_return(UNUSED_STATE)
{
	Child *fixture = fixture_start("pulse", "0", "100000000", "20");
	fixture_go(fixture);
	json_t *report = probetop_json("-p", child_pid_text(fixture), "-d", "3", "--max-overhead", "0.3",
	                               "--latency", "k:hrtimer_nanosleep");
	json_t *probe = report_probe(report, "hrtimer_nanosleep");

	assert_string_equal(text_at(probe, "state"), "attached");
	assert_true(number_at(probe, "estimated_hits") > 0);
	assert_true(number_at(probe, "latency.max_ns") >= 20000000);
	assert_null(member_at(probe, "latency.cut_short"));
	assert_int_equal(number_at(report, "lost.calls"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(calls_that_outlast_a_slice_of_a_kernel_function_return)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
