/* Latency under every kind of control flow, against the fixtures' own counts. */
#include "tests/support/support.h"

#include <stdlib.h>

static const char *const builds[] = {"returns", "returns-clang", NULL};

typedef struct {
	Child *probetop;
	json_t *report;
} Run;

static Run time_calls(const char *fixture, const char *way, const char *const *functions)
{
	const char *const *arguments = ARGV(probetop_path(), "-b", "-f", "json");
	for (; *functions; functions++)
		arguments = argv_join(arguments, ARGV("--latency", *functions, "--stacks", *functions));
	Run run = {child_run(argv_join(arguments, ARGV("--", fixture_path(fixture), way)), NULL), NULL};
	run.report = probetop_finish(run.probetop);
	assert_int_equal(number_at(run.report, "target.exit_code"), 0);
	assert_nothing_lost(run.report);
	return run;
}

static void assert_calls(const Run *run, const char *name, int64_t calls, int64_t returns)
{
	const json_t *probe = report_probe(run->report, name);
	assert_true(calls > 0);
	if (number_at(probe, "hits") != calls || number_at(probe, "latency.count") != returns ||
	    number_at(probe, "latency.unfinished") != calls - returns)
		fail_test(
			"%s was called %d times and returned %d times, but has %d hits, %d returns and %d unfinished",
			name, (int)calls, (int)returns, (int)number_at(probe, "hits"),
			(int)number_at(probe, "latency.count"), (int)number_at(probe, "latency.unfinished"));
}

/* In both builds or, in a slow guest, the first. Gives the last one's report. */
static json_t *assert_counted(const char *way, const char *const *functions)
{
	Run run = {0};
	for (const char *const *build = builds; *build && (build == builds || !getenv("TEST_GUEST")); build++) {
		run = time_calls(*build, way, functions);
		for (const char *const *name = functions; *name; name++)
			assert_calls(&run, *name, fixture_number(run.probetop, textf("%s.calls", *name)),
			             fixture_number(run.probetop, textf("%s.returns", *name)));
	}
	return run.report;
}

static void nested_calls_on_several_threads_keep_complete_stacks(UNUSED_STATE)
{
	json_t *report = assert_counted("threads", ARGV("outer", "inner", "leaf"));
	assert_int_equal(stacks_count(report_stacks(report, "leaf"), "leaf<inner<outer"),
	                 report_hits(report, "leaf"));
	assert_int_equal(stacks_count_complete(report_stacks(report, "leaf")), report_hits(report, "leaf"));
	assert_true(number_at(report_probe(report, "outer"), "latency.sum_ns") >
	            number_at(report_probe(report, "inner"), "latency.sum_ns"));
}

static void recursion_hundreds_deep_is_timed(UNUSED_STATE)
{
	assert_counted("recursion", ARGV("recurse"));
}

static void a_tail_call_includes_the_time_of_its_callee(UNUSED_STATE)
{
	const char *const *functions = ARGV("hop", "skip", "export_nap");
	json_t *report = assert_counted("tails", functions);
	for (; *functions; functions++)
		assert_true(number_at(report_probe(report, *functions), "latency.min_ns") >= 2000000);
}

static void switches_cold_parts_and_loops_to_the_entry_count_once(UNUSED_STATE)
{
	assert_counted("branches", ARGV("choose", "spin"));
}

static void exceptions_cross_timed_functions(UNUSED_STATE)
{
	assert_counted("exceptions", ARGV("thrower", "crossed", "catcher"));
}

static void a_call_left_by_longjmp_is_unfinished(UNUSED_STATE)
{
	assert_counted("jumps", ARGV("jumper"));
}

static void threads_exit_and_are_cancelled_inside_timed_functions(UNUSED_STATE)
{
	assert_counted("endings", ARGV("quitter", "blocker"));
}

static void coroutines_return_on_other_threads(UNUSED_STATE)
{
	json_t *report = assert_counted("coroutines", ARGV("yielder"));
	assert_int_equal(stacks_count_complete(report_stacks(report, "yielder")), report_hits(report, "yielder"));
}

static void rust_panics_unwind_through_timed_functions(UNUSED_STATE)
{
	Run run = time_calls("panics", NULL, ARGV("panics::risky"));
	int64_t returned = fixture_number(run.probetop, "returned"),
			calls = returned + fixture_number(run.probetop, "panicked");
	assert_calls(&run, "panics::risky", calls, returned);
	assert_int_equal(fixture_number(run.probetop, "drops"), calls);
}

static void go_stacks_grow_and_goroutines_move(UNUSED_STATE)
{
	Run run =
		time_calls("goroutines", NULL, ARGV("main.descend", "main.wander", "main.fail", "main.survive"));
	for (const char *const *name = ARGV("descend", "wander", "survive"); *name; name++) {
		int64_t calls = fixture_number(run.probetop, *name);
		assert_calls(&run, textf("main.%s", *name), calls, calls);
		assert_int_equal(stacks_count_complete(report_stacks(run.report, textf("main.%s", *name))), calls);
	}
	assert_calls(&run, "main.fail", fixture_number(run.probetop, "fail"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(nested_calls_on_several_threads_keep_complete_stacks),
		TEST(recursion_hundreds_deep_is_timed),
		TEST(a_tail_call_includes_the_time_of_its_callee),
		TEST(switches_cold_parts_and_loops_to_the_entry_count_once),
		TEST(exceptions_cross_timed_functions),
		TEST(a_call_left_by_longjmp_is_unfinished),
		TEST(threads_exit_and_are_cancelled_inside_timed_functions),
		TEST(coroutines_return_on_other_threads),
		TEST(rust_panics_unwind_through_timed_functions),
		TEST(go_stacks_grow_and_goroutines_move),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
