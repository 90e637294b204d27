/* Spans and in(). tests/fixtures/errands.cc says what the figures are. */
#include "tests/support/support.h"

#include <unistd.h>

#define ERRANDS(scene) "--", fixture_path("errands"), scene

static void assert_holds(const json_t *value, const char *expected)
{
	assert_json_holds(value, parse_json(expected), "the span");
}

static void check_in_turn(const json_t *report)
{
	const json_t *span = report_probe(report, "start .. done");

	assert_holds(span,
	             "{\"hits\": 22, \"latency\": {\"count\": 20, \"unfinished\": 2, \"unmatched_ends\": 1, "
	             "\"begun_again\": 1}}");
	assert_int_equal(stacks_count(array_at(span, "stacks"), "start<in_turn<main"), 22);
	assert_int_equal(stacks_count(array_at(span, "open"), "start<in_turn<main"), 1);
	assert_true(number_at(span, "open.0.age_ns") >= 5000000);
	assert_true(number_at(find_by(array_at(span, "groups"), "key.name", "odd"), "latency.min_ns") >= 2000000);
	assert_int_equal(number_at(find_by(array_at(span, "groups"), "key.name", "even"), "latency.count"), 10);
	assert_string_equal(text_at(span, "latency.slowest.0.frames.0.function"), "start");
}

static void a_span_takes_every_measure_and_survives_a_session(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	const json_t *report =
		probetop_json("--latency", "start .. done id end.outcome by name", "--stacks", "start .. done",
	                  "--events", "start .. done", "--count", "done", "--save", session, ERRANDS("in_turn"));

	assert_nothing_lost(report);
	check_in_turn(report);
	assert_int_equal(report_hits(report, "done"), 21);
	assert_int_equal(json_array_size(array_at(report, "events")), 22);
	assert_holds(member_at(report, "events.7.args"), "{\"id\": \"7\", \"end.outcome\": \"\\\"good\\\"\"}");
	check_in_turn(probetop_json("--view", session));
	check_in_turn(probetop_json("--load", session, ERRANDS("in_turn")));
	assert_matches(child_out(probetop_run("-b", "--view", session)),
	               "^Still open, of start .. done by name: 1");
}

static void values_and_conditions_come_from_either_end(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--latency", "start .. done%return by end.outcome if retval == 1 && id < 10", "--hist",
	                  "start .. done end.ticket if name == \"odd\" && duration >= 2ms", "--latency",
	                  "done%return .. start", "--latency", "start .. start", ERRANDS("in_turn"));
	const json_t *returned = report_probe(report, "start .. done%return");

	assert_holds(returned, "{\"hits\": 5, \"latency\": {\"count\": 5, \"unmatched_ends\": 1}}");
	assert_holds(member_at(returned, "groups.0"), "{\"key\": {\"end.outcome\": \"good\"}, \"hits\": 3}");
	assert_string_equal(text_at(returned, "latency.slowest.0.return"), "1");
	assert_holds(report_probe(report, "start .. done"), "{\"hist\": {\"count\": 10, \"sum\": 100}}");
	assert_holds(report_probe(report, "done%return .. start"), "{\"latency\": {\"count\": 21}}");
	assert_holds(report_probe(report, "start .. start"),
	             "{\"latency\": {\"count\": 21, \"begun_again\": 0}}");
}

static void spans_of_one_thread_nest(UNUSED_STATE)
{
	const json_t *report = probetop_json("--latency", "start .. done if id == end.ticket", ERRANDS("nest"));

	assert_holds(report_probe(report, "start .. done"),
	             "{\"latency\": {\"count\": 5, \"unfinished\": 0, \"unmatched_ends\": 0}}");
}

static void spans_follow_a_goroutine_whose_stack_and_thread_change(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--latency", "main.wander .. main.wander%return", "--latency",
	                  "main.descend .. main.descend%return", "--", fixture_path("goroutines"));

	assert_holds(report_probe(report, "main.wander .. main.wander%return"), "{\"latency\": {\"count\": 8}}");
	assert_holds(report_probe(report, "main.descend .. main.descend%return"),
	             "{\"latency\": {\"count\": 808}}");
}

static void markers_go_by_their_names_alone(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--latency", "sale .. stock__taken by arg1:string", "--", fixture_path("marked"));

	assert_holds(report_probe(report, "shop:sale .. shop:stock__taken"),
	             "{\"hits\": 12, \"latency\": {\"count\": 10, \"begun_again\": 2}}");
}

static void keys_pair_across_threads(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--latency", "start .. done on id=ticket if id == end.ticket", ERRANDS("hand_over"));
	const json_t *span = report_probe(report, "start .. done");

	assert_holds(span, "{\"latency\": {\"count\": 2991, \"unfinished\": 10, \"begun_again\": 1}}");
	assert_int_equal(stacks_count(array_at(span, "open"), "start<hand_over"), 9);
}

static void spans_that_never_end_leave_room_for_other_probes(UNUSED_STATE)
{
	ChildOptions options = {.environment = ARGV("PROBETOP_TABLE_LIMIT=400")};
	const json_t *report = probetop_finish(
		child_run(ARGV(probetop_path(), "-b", "-f", "json", "--latency", "start .. leaf on id=tag id",
	                   "--latency", "done", ERRANDS("hand_over")),
	              &options));
	const json_t *span = report_probe(report, "start .. leaf");

	assert_contains(text_at(span, "note"), "too many are open");
	assert_int_equal(number_at(span, "latency.unfinished") + number_at(report, "lost.calls"), 3001);
	assert_int_equal(number_at(report_probe(report, "done"), "latency.count"), 2991);
}

static void leaked_descriptors_are_found_in_user_code_and_in_the_kernel(UNUSED_STATE)
{
	static const char *const spans[] = {
		"open%return .. close on retval=arg0 if retval:int >= 0",
		"t:syscalls:sys_exit_openat .. t:syscalls:sys_enter_close on ret=fd if ret >= 0",
		"open%return .. t:syscalls:sys_enter_close on retval=fd if retval:int >= 0",
	};

	for (size_t i = 0; i < sizeof(spans) / sizeof(*spans); i++) {
		const json_t *span =
			member_at(probetop_json("--latency", spans[i], ERRANDS("descriptors")), "probes.0");

		assert_true(number_at(span, "latency.count") >= 30);
		assert_int_equal(number_at(span, "latency.unfinished"), 3);
		assert_int_equal(stacks_count(array_at(span, "open"), "open_and_forget<descriptors"), 3);
	}
}

static void in_holds_only_while_the_function_runs(UNUSED_STATE)
{
	const json_t *report = probetop_json("--count", "leaf by tag if in(outer)", "--count",
	                                     "t:syscalls:sys_enter_getppid if in(outer)", "--count",
	                                     "t:syscalls:sys_enter_getppid if !in(outer)", ERRANDS("enclose"));

	assert_holds(member_at(report_probe(report, "leaf"), "groups"), "[{\"key\": {\"tag\": 1}, \"hits\": 7}]");
	assert_int_equal(report_hits(report, "leaf"), 7);
	assert_int_equal(number_at(find_by(array_at(report, "probes"), "condition", "!in(outer)"), "hits"), 5);
	assert_int_equal(number_at(report, "probes.0.hits") + number_at(report, "probes.1.hits"), 14);
}

static void a_tracepoint_that_fires_only_elsewhere_says_so(UNUSED_STATE)
{
	Child *probetop = probetop_start("--count", "t:syscalls:sys_enter_getpgid", "--", "cat");

	assert_int_not_equal(getpgid(0), -1);
	assert_contains(text_at(probetop_finish(probetop), "probes.0.note"), "only outside the target");
}

static void mistakes_are_named(UNUSED_STATE)
{
	static const char *const cases[][2] = {
		{"start .. done on id", "end cannot see the key 'id' \\(column 18\\).*ticket.*FIRST=SECOND"},
		{"start .. done on name=ticket", "column 18 is a string at one end"},
		{"start .. done if retval == 0", "column 18.*add %return"},
		{"start .. done end.id", "done has no value named 'id'"},
		{"start ..", "at the end: expected the point"},
		{"start id .. done", "column 9.*two points and then its values"},
		{"start .. done .. leaf", "column 15.*only two points"},
		{"start .. done on a,b,c,d,e", "column 26.*at most 4"},
		{"start .. *e", "matches several"},
		{"start .. donne", "done"},
		{"leaf if in(t:syscalls:sys_enter_close)", "needs a function"},
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		Child *probetop = probetop_run("-b", "--count", cases[i][0], ERRANDS("nest"));

		assert_int_not_equal(child_wait(probetop), 0);
		assert_matches(child_err(probetop), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_span_takes_every_measure_and_survives_a_session),
		TEST(values_and_conditions_come_from_either_end),
		TEST(spans_of_one_thread_nest),
		TEST(spans_follow_a_goroutine_whose_stack_and_thread_change),
		TEST(markers_go_by_their_names_alone),
		TEST(keys_pair_across_threads),
		TEST(spans_that_never_end_leave_room_for_other_probes),
		TEST(leaked_descriptors_are_found_in_user_code_and_in_the_kernel),
		TEST(in_holds_only_while_the_function_runs),
		TEST(a_tracepoint_that_fires_only_elsewhere_says_so),
		TEST(mistakes_are_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
