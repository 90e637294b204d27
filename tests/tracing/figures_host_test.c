/* Figures that are worked out from others. */
#include "tests/support/support.h"

static void lost_stacks_are_not_complete(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	Child *probetop = child_run(ARGV(probetop_path(), "-f", "json", "--save", session, "--stacks", "tip",
	                                 "--", fixture_path("branches"), "9"),
	                            &(ChildOptions){.environment = ARGV("PROBETOP_TABLE_LIMIT=64")});
	json_t *report = probetop_finish(probetop);
	double share = 100.0 * (double)stacks_count_complete(report_stacks(report, "tip")) /
	               (double)fixture_number(probetop, "tips");

	assert_int_not_equal(number_at(report, "lost.stacks"), 0);
	assert_contains(output_of(probetop_path(), "-b", "--view", session), textf(", %.1f%% complete", share));
}

static void lost_samples_are_not_complete(UNUSED_STATE)
{
	const char *session = scratch_write(
		"session", "{\"version\": 1, \"probes\": [], \"lost\": {\"samples\": 30}, \"profile\": "
				   "[{\"count\": 10, \"complete\": true, \"frames\": [{\"function\": \"main\"}]}]}");

	assert_contains(output_of(probetop_path(), "-b", "--view", session), "10 samples, 25.0% complete");
}

static void a_tail_call_is_nested_in_perfetto(UNUSED_STATE)
{
	json_t *trace = parse_json(output_of(probetop_path(), "-f", "perfetto", "--events", "relay", "--events",
	                                     "finish", "--", fixture_path("tail_call")));
	const json_t *outer = find_by(array_at(trace, "traceEvents"), "name", "relay");
	const json_t *inner = find_by(array_at(trace, "traceEvents"), "name", "finish");

	assert_string_equal(text_at(outer, "ph"), "X");
	assert_string_equal(text_at(inner, "ph"), "X");
	assert_true(json_number_value(member_at(outer, "ts")) < json_number_value(member_at(inner, "ts")));
	assert_true(json_number_value(member_at(outer, "dur")) > json_number_value(member_at(inner, "dur")));
}

static void no_more_time_is_counted_than_has_passed(UNUSED_STATE)
{
	Child *fixture = fixture_start("busy");

	WAIT_UNTIL(process_state(child_pid(fixture)) == 'S');

	json_t *report = probetop_json("-p", child_pid_text(fixture), "-d", "0.1", "--count", "nap", "--stacks",
	                               "nap", "--latency", "nap", "--offcpu");
	int64_t elapsed_ns = number_at(report, "elapsed_ns");

	assert_int_equal(number_at(report_probe(report, "nap"), "attached_ns"), elapsed_ns);
	assert_int_equal(stacks_sum(array_at(report, "offcpu"), "fixture_ready<main", "sum_ns"), elapsed_ns);
	assert_blocked_fits(report, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(no_more_time_is_counted_than_has_passed),
		TEST(lost_stacks_are_not_complete),
		TEST(lost_samples_are_not_complete),
		TEST(a_tail_call_is_nested_in_perfetto),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
