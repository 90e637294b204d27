/* Returns that are seen at emulated instructions give the same calls and results as the returns themselves.
 */
#include "tests/support/support.h"

typedef struct {
	Child *fixture;
	json_t *report;
	json_t *probe;
	int64_t calls;
} Run;

static Run run_with(const char *fixture, const char *function, const char *const *arguments)
{
	Run run = {.fixture = fixture_start(fixture, function)};
	Child *probetop = probetop_start_argv(argv_join(ARGV("-p", child_pid_text(run.fixture)), arguments));

	fixture_finish(run.fixture);
	run.report = probetop_finish(probetop);
	run.probe = report_probe(run.report, function);
	run.calls = fixture_number(run.fixture, "calls");
	assert_int_equal(number_at(run.probe, "hits"), run.calls);
	assert_nothing_lost(run.report);
	return run;
}

static Run run_with_events(const char *fixture, const char *function)
{
	return run_with(fixture, function, ARGV("--latency", function, "--events", function));
}

static void assert_calls_and_results(Run run, int64_t unwound)
{
	int64_t returned = 0;
	size_t index;
	json_t *event;

	json_array_foreach (array_at(run.report, "events"), index, event) {
		if (g_str_equal(text_at(event, "kind"), "unfinished"))
			continue;
		assert_string_equal(text_at(event, "kind"), "call");
		assert_int_equal(g_ascii_strtoll(text_at(event, "return"), NULL, 10),
		                 3 * g_ascii_strtoll(text_at(event, "args.value"), NULL, 10) + 1);
		returned++;
	}
	assert_int_equal(returned, run.calls - unwound);
	assert_int_equal(number_at(run.probe, "latency.count"), run.calls - unwound);
	assert_int_equal(number_at(run.probe, "latency.unfinished"), unwound);
}

static void assert_seen_in_callers(Run run)
{
	assert_contains(text_at(run.probe, "sites"), "returns seen after");
	assert_calls_and_results(run, fixture_number(run.fixture, "unwound"));
	assert_true(flag_at(run.probe, "latency.slowest.0.complete"));
}

static void a_stack_protectors_branch_stands_for_the_return(UNUSED_STATE)
{
	Run run = run_with_events("stand_ins_x86_64", "guarded");

	assert_int_equal(fixture_number(run.fixture, "probed_at_first"), false);
	assert_lacks(text_at(run.probe, "sites"), "return probe");
	assert_calls_and_results(run, 0);
	assert_contains(stack_text(member_at(run.probe, "latency.slowest.0")), "guarded<main<");
}

static void calls_that_are_unwound_are_not_closed_in_their_caller(UNUSED_STATE)
{
	Run run = run_with_events("stand_ins_x86_64", "may_throw");

	assert_true(fixture_number(run.fixture, "unwound") > 0);
	assert_seen_in_callers(run);
}

static void recursion_is_seen_in_callers(UNUSED_STATE)
{
	assert_seen_in_callers(run_with_events("stand_ins_x86_64", "descend"));
}

static void a_tail_call_is_seen_in_callers(UNUSED_STATE)
{
	assert_seen_in_callers(run_with_events("stand_ins_x86_64", "hand_on"));
}

static void go_calls_are_seen_in_callers_while_stacks_move(UNUSED_STATE)
{
	Run run = run_with_events("stand_ins_go_x86_64", "main.work");

	assert_true(fixture_number(run.fixture, "unwound") > 0);
	assert_seen_in_callers(run);
}

static void a_caller_that_the_file_does_not_show_brings_the_exits_back(UNUSED_STATE)
{
	Run run = run_with("stand_ins_x86_64", "exported", ARGV("--latency", "exported"));
	int64_t timed = number_at(run.probe, "latency.count");

	assert_in_range(timed, fixture_number(run.fixture, "direct_calls") + 3000, run.calls - 1);
	assert_int_equal(number_at(run.probe, "latency.unfinished"), run.calls - timed);
	assert_contains(text_at(run.probe, "note"), "may count as unfinished");
	assert_contains(text_at(run.probe, "sites"), "return site");
}

static void a_busy_way_round_the_call_brings_the_exits_back(UNUSED_STATE)
{
	Run run = run_with("stand_ins_x86_64", "sometimes", ARGV("--latency", "sometimes"));

	assert_int_equal(number_at(run.probe, "latency.count"), run.calls);
	assert_contains(text_at(run.probe, "sites"), "return site");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_stack_protectors_branch_stands_for_the_return),
		TEST(calls_that_are_unwound_are_not_closed_in_their_caller),
		TEST(recursion_is_seen_in_callers),
		TEST(a_tail_call_is_seen_in_callers),
		TEST(go_calls_are_seen_in_callers_while_stacks_move),
		TEST(a_caller_that_the_file_does_not_show_brings_the_exits_back),
		TEST(a_busy_way_round_the_call_brings_the_exits_back),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
