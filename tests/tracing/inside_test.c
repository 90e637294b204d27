/* --inside: every call that a function makes, however it leaves and whatever unwinds it. */
#include "tests/fixtures/drill.h"
#include "tests/support/support.h"

#define ROUNDS 6
#define DRILL "tests/fixtures/drill.c"

static json_t *call_of(const json_t *report, const char *function, const char *callee)
{
	json_t *calls = array_at(report_probe(report, function), "inside");
	json_t *call = find_by(calls, "callee", callee);
	if (!call)
		fail_test("%s makes no call of %s: %s", function, callee, describe_json(calls));
	return call;
}

static void assert_calls(const json_t *call, int64_t returned, int64_t unfinished)
{
	assert_int_equal(number_at(call, "count"), returned);
	assert_int_equal(number_at(call, "unfinished"), unfinished);
}

static void check_direct_and_linked_calls(const json_t *report)
{
	json_t *serve = report_probe(report, "serve");
	json_t *render = call_of(report, "serve", "render");
	json_t *spin = call_of(report, "serve", "drill_spin");
	assert_calls(render, ROUNDS, 0);
	assert_calls(spin, ROUNDS, 0);
	assert_int_equal(number_at(render, "line"), source_line(DRILL, "@render"));
	assert_string_equal(text_at(spin, "kind"), "plt");
	assert_string_equal(text_at(spin, "module"), "libdrill.so");
	assert_true(number_at(render, "sum_ns") >= ROUNDS * SLEEP_NS);
	assert_true(number_at(spin, "sum_ns") >= ROUNDS * SPIN_NS);
	assert_int_equal(number_at(serve, "split.sum_ns"),
	                 number_at(serve, "self_ns") + number_at(render, "sum_ns") + number_at(spin, "sum_ns") +
	                     number_at(call_of(report, "serve", "parse"), "sum_ns"));
}

static void check_waits(const json_t *report)
{
	json_t *serve = report_probe(report, "serve");
	json_t *blocked = array_at(serve, "blocked");
	assert_true(number_at(serve, "split.running_ns") >= ROUNDS * SPIN_NS / 2);
	assert_true(number_at(call_of(report, "serve", "render"), "blocked_ns") >= ROUNDS * SLEEP_NS / 2);
	assert_true(stacks_count(blocked, "filter_slowly<render<serve") >= ROUNDS / 2);
	assert_int_equal(stacks_count(blocked, "serve"), stacks_count(blocked, ""));
}

static void calls_are_timed_by_every_route(UNUSED_STATE)
{
	Child *probetop =
		probetop_run("-b", "-f", "json", "--inside", "serve", "--inside", "render", "--inside", "hand_on*",
	                 "--inside", "descend", "--inside", "attempt", "--inside", "count_up if request >= 2",
	                 "--inside", "libdrill:filter_slowly", "--", fixture_path("drill"), G_STRINGIFY(ROUNDS));
	json_t *report = probetop_finish(probetop);
	assert_nothing_lost(report);
	check_direct_and_linked_calls(report);
	check_waits(report);

	assert_calls(call_of(report, "render", "filter_quickly"), 3 * ROUNDS, 0);
	assert_calls(call_of(report, "render", "filter_slowly"), 3 * ROUNDS, 0);
	assert_string_equal(text_at(call_of(report, "render", "filter_slowly"), "kind"), "indirect");
	assert_calls(call_of(report, "hand_on", "render"), ROUNDS, 0);
	assert_true(flag_at(call_of(report, "hand_on", "render"), "tail"));
	assert_calls(call_of(report, "hand_on_blindly", "filter_slowly"), ROUNDS, 0);
	assert_calls(call_of(report, "descend", "descend"), 3 * ROUNDS, 0);
	assert_calls(call_of(report, "attempt", "give_up"), ROUNDS / 2, ROUNDS / 2);
	assert_calls(call_of(report, "count_up", "parse"), ROUNDS - 2, 0);

	/* The fixture reads its clock outside the sleep and inside the function. */
	int64_t slept_ns = fixture_number(probetop, "slept");
	assert_in_range(number_at(call_of(report, "filter_slowly", "nanosleep"), "sum_ns"), 4 * ROUNDS * SLEEP_NS,
	                slept_ns);
	assert_true(number_at(report_probe(report, "filter_slowly"), "split.sum_ns") >= slept_ns);
}

/* They share the scheduler program, the table of sites and the table of open calls. */
static void other_measures_of_the_same_function_do_not_disturb_it(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--inside", "serve", "--latency", "serve", "--offcpu",
	                               "--leaks", "--", fixture_path("drill"), G_STRINGIFY(ROUNDS));
	json_t *report = probetop_finish(probetop);
	json_t *serve = report_probe(report, "serve");
	assert_nothing_lost(report);
	check_direct_and_linked_calls(report);
	check_waits(report);
	assert_int_equal(number_at(serve, "latency.count"), ROUNDS);
	assert_int_equal(stacks_count(array_at(report, "offcpu"), "filter_slowly<render<serve"),
	                 stacks_count(array_at(serve, "blocked"), "filter_slowly<render<serve"));
}

static void exceptions_pass_and_leave_calls_unfinished(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--inside", "handle", "--latency", "handle", "--leaks",
	                               "--", fixture_path("drill_throwing"));
	json_t *report = probetop_finish(probetop);
	json_t *handle = report_probe(report, "handle");
	json_t *call;
	size_t index;
	int risks = 0;
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_int_equal(fixture_number(probetop, "escaped"), 10);
	assert_calls(member_at(handle, "split"), 20, 10);
	/* What the other two measures leave open in the same table is not the probe's. */
	assert_calls(member_at(handle, "latency"), 20, 10);
	json_array_foreach (array_at(handle, "inside"), index, call) {
		if (g_str_equal(text_at(call, "callee"), "risk")) {
			assert_calls(call, 20, 10);
			risks++;
		}
	}
	assert_int_equal(risks, 2);
}

static void goroutines_may_grow_and_move(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--inside", "main.descend", "--inside", "main.wander",
	                               "--inside", "main.survive", "--", fixture_path("goroutines"));
	json_t *report = probetop_finish(probetop);
	int64_t wanders = fixture_number(probetop, "wander");
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_calls(call_of(report, "main.descend", "main.descend"),
	             fixture_number(probetop, "descend") - wanders, 0);
	assert_calls(member_at(report_probe(report, "main.wander"), "split"), wanders, 0);
	assert_calls(call_of(report, "main.survive", "main.fail"), 0, fixture_number(probetop, "fail"));
	assert_int_equal(number_at(report_probe(report, "main.wander"), "split.running_ns"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(calls_are_timed_by_every_route),
		TEST(other_measures_of_the_same_function_do_not_disturb_it),
		TEST(exceptions_pass_and_leave_calls_unfinished),
		TEST(goroutines_may_grow_and_move),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
