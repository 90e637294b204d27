/* A probe that has moved to an emulated instruction reads what its function was called with. */
#include "tests/support/passing.h"
#include "tests/support/support.h"

#define RECOVERABLE "swaps", "adds", "spills"
#define ALL RECOVERABLE, "narrows", "clobbers", "scribbles", "loads"
#define NUMBER "-5000000000"
#define LOW_HALF "-705032704"

static json_t *trace(const char *measure, const char *const *functions, const char *rest)
{
	const char *const *arguments = ARGV(probetop_path(), "-b", "-f", "json");
	for (; *functions; functions++)
		arguments = argv_join(arguments, ARGV(measure, textf("%s %s", *functions, rest)));
	return probetop_finish(child_run(argv_join(arguments, ARGV("--", fixture_path("shuffles"))), NULL));
}

static void assert_emulated(const json_t *report, const char *const *functions)
{
	for (; *functions; functions++)
		assert_matches(text_at(report_probe(report, *functions), "sites"), "^\\w+\\+\\d+ \\(emulated\\)");
}

static void events_show_numbers_strings_members_and_the_caller(UNUSED_STATE)
{
	json_t *report =
		trace("--events", ARGV(ALL), "arg0:s64 arg1:string +0(arg2):s64 +0(arg2)@return:s64 caller");
	for (const char *const *name = ARGV(ALL); *name; name++)
		assert_matches(events_of(report, *name),
		               "^\\S+=" NUMBER " \\S+=\"word\" \\S+=40 \\S+=41 caller=call$");
	assert_emulated(report, ARGV(RECOVERABLE));
}

static void conditions_and_groups_read_the_same(UNUSED_STATE)
{
	json_t *report = trace("--count", ARGV(ALL), "by arg0:s32 if arg1:string == \"word\"");
	for (const char *const *name = ARGV(ALL); *name; name++) {
		assert_int_equal(report_hits(report, *name), 1);
		assert_contains(text_at(report_probe(report, *name), "groups.0.label"), LOW_HALF);
	}
	assert_emulated(report, ARGV(RECOVERABLE, "narrows"));
}

static void a_probe_moves_past_what_spoils_only_values_that_it_does_not_read(UNUSED_STATE)
{
	json_t *report = trace("--events", ARGV("clobbers"), "arg1:string");
	assert_string_equal(events_of(report, "clobbers"), "arg1:string=\"word\"");
	assert_emulated(report, ARGV("clobbers"));
	assert_emulated(trace("--count", ARGV(ALL), "by tid"), ARGV(ALL));
}

static void a_call_is_timed_from_before_a_load_that_may_wait_for_a_page(UNUSED_STATE)
{
	json_t *report = trace("--latency", ARGV("clobbers", "loads"), "");
	assert_emulated(report, ARGV("clobbers"));
	assert_matches(text_at(report_probe(report, "loads"), "sites"), "^\\w+ \\(single-stepped\\)");
}

static void timed_probes_at_two_sites_of_a_function_both_see_its_call(UNUSED_STATE)
{
	json_t *report = trace("--latency", ARGV("clobbers if arg0", "clobbers if arg1"), "!= 0");
	assert_string_not_equal(text_at(report, "probes.0.sites"), text_at(report, "probes.1.sites"));
	assert_int_equal(number_at(report, "probes.0.latency.count"), 1);
	assert_int_equal(number_at(report, "probes.1.latency.count"), 1);
}

static void a_span_finds_its_key_at_both_ends(UNUSED_STATE)
{
	json_t *report = trace("--latency", ARGV("swaps .. spills", "adds .. clobbers"), "on arg0");
	assert_int_equal(number_at(report, "probes.0.latency.count"), 1);
	assert_int_equal(number_at(report, "probes.1.latency.count"), 1);
}

static void the_inside_of_a_call_is_timed_if_its_moved_argument_passes(UNUSED_STATE)
{
	json_t *report = trace("--inside", ARGV("swaps", "adds"), "if arg0:s64 == " NUMBER);
	assert_int_equal(number_at(report, "probes.0.split.count"), 1);
	assert_int_equal(number_at(report, "probes.1.split.count"), 1);
}

static void a_call_that_crashes_at_once_still_shows_its_arguments(UNUSED_STATE)
{
	json_t *report = probetop_json("--count", "loads if arg0 == 7", "--", fixture_path("shuffles"), "crash");
	assert_false(json_is_null(member_at(report, "target.signal")));
	assert_int_equal(report_hits(report, "loads"), 1);
}

static void an_allocator_has_its_size_read_from_another_register(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--leaks", "--", fixture_path("shuffles"));
	const json_t *stacks = array_at(probetop_finish(probetop), "leaks.stacks");
	assert_int_equal(stacks_sum(stacks, "leak<main", "bytes"), fixture_number(probetop, "bytes"));
}

static void go_is_probed_on_its_stack_check_and_counted_once_as_its_stack_grows(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--count", "main.descend if arg0 >= 0", "--",
	                               fixture_path("goroutines"));
	const json_t *probe = report_probe(probetop_finish(probetop), "main.descend");
	assert_contains(text_at(probe, "sites"), "(emulated)");
	assert_int_equal(number_at(probe, "hits"), fixture_number(probetop, "descend"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(events_show_numbers_strings_members_and_the_caller),
		TEST(conditions_and_groups_read_the_same),
		TEST(a_probe_moves_past_what_spoils_only_values_that_it_does_not_read),
		TEST(a_call_is_timed_from_before_a_load_that_may_wait_for_a_page),
		TEST(timed_probes_at_two_sites_of_a_function_both_see_its_call),
		TEST(a_span_finds_its_key_at_both_ends),
		TEST(the_inside_of_a_call_is_timed_if_its_moved_argument_passes),
		TEST(a_call_that_crashes_at_once_still_shows_its_arguments),
		TEST(an_allocator_has_its_size_read_from_another_register),
		TEST(go_is_probed_on_its_stack_check_and_counted_once_as_its_stack_grows),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
