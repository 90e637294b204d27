/* Explained calls and wakers: the planted stalls, the limits of a record, and the ways out of a report. */
#include "tests/support/stalls.h"
#include "tests/support/support.h"

#define LOOKUPS(scene) "--", fixture_path("lookups"), scene

static const json_t *slowest(const json_t *report, const char *name)
{
	return member_at(report_probe(report, name), "explained.0");
}

static void four_planted_stalls_are_told_apart(UNUSED_STATE)
{
	assert_stalls_are_explained(disk_path("journal"));
}

static void locks_are_ranked_with_their_holders(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	const json_t *report = probetop_json("--wakers", "--save", session, "--", fixture_path("stalls"));
	const json_t *wait = find_by(array_at(report, "offcpu"), "wakers.0.lock", "ledger_lock");

	assert_contains(stack_text(wait), "update_ledger<serve");
	assert_contains(stack_text(member_at(wait, "wakers.0")), "audit_ledger<audit");
	assert_int_equal(number_at(find_by(array_at(report, "locks"), "name", "ledger_lock"), "sum_ns"),
	                 number_at(wait, "wakers.0.sum_ns"));
	assert_int_equal(stacks_sum(array_at(report, "wakers"), "", "sum_ns"),
	                 stacks_sum(array_at(report, "offcpu"), "", "sum_ns"));
	assert_true(json_equal(array_at(probetop_json("--view", session), "locks"), array_at(report, "locks")));
	assert_matches(output_of(probetop_path(), "-b", "--view", session), " main +neighbour as it exited$");
	assert_matches(output_of(probetop_path(), "--view", session, "--graph", "wakers", "-f", "folded"),
	               ";update_ledger;.*;audit_ledger;.*auditor \\d+$");
}

static void records_are_in_history_merges_and_perfetto(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	const json_t *report =
		probetop_json("-i", "0.1", "--explain", STALLS_SPEC, "--save", session, "--", fixture_path("stalls"));
	const json_t *locked = explained_request(report, "2000");
	const json_t *events =
		array_at(parse_json(output_of(probetop_path(), "--view", session, "-f", "perfetto")), "traceEvents");
	const json_t *from = find_by(events, "ph", "s"), *to = find_by(events, "ph", "f");
	double ended_s = (double)(number_at(locked, "time_ns") - number_at(report, "started_ns")) / 1e9;
	const json_t *early = probetop_json("--view", session, "--to", textf("%.3f", ended_s + 0.1));

	assert_int_equal(number_at(from, "id"), number_at(to, "id"));
	assert_int_equal(number_at(from, "tid"),
	                 number_at(find_by(array_at(locked, "blocked"), "lock", "ledger_lock"), "waker.tid"));
	assert_int_equal(number_at(to, "tid"), number_at(locked, "tid"));
	assert_true(json_equal(explained_request(early, "2000"), locked));
	assert_null(find_by(array_at(report_probe(early, "serve"), "explained"), "args.request", "8000"));
	assert_string_equal(
		text_at(explained_request(probetop_json("--view", session, "--view", session), "2000"), "summary"),
		text_at(locked, "summary"));
}

static int64_t count_calls(const json_t *calls)
{
	int64_t count = 0;
	size_t index;
	json_t *call;

	json_array_foreach (calls, index, call)
		count += 1 + count_calls(array_at(call, "calls"));
	return count;
}

static void a_tree_that_overflows_counts_what_was_cut_and_keeps_the_failure(UNUSED_STATE)
{
	const json_t *call =
		slowest(probetop_json("--explain", "catalogue_scan", "--calls", "libcatalogue:*", LOOKUPS("scan")),
	            "catalogue_scan");

	assert_true(number_at(call, "cut.calls") > 0);
	/* One for each book, and five for the failure. */
	assert_int_equal(count_calls(array_at(call, "calls")) + number_at(call, "cut.calls"), 5005);
	assert_matches(text_at(call, "summary"), "^-2 first came back from resolve_alias .*that was cut$");
}

static void an_error_is_followed_through_a_stripped_library(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("lookups"));

	output_of("strip", "--strip-debug", private_copy(fixture_path("libcatalogue.so")));

	const json_t *report = probetop_json("--explain", "catalogue_find if retval:s32 < 0", "--calls",
	                                     "libcatalogue:*", "--", program, "find");

	assert_contains(text_at(slowest(report, "catalogue_find"), "summary"), "came back from resolve_alias");
}

static void what_a_record_cannot_show_is_said(UNUSED_STATE)
{
	const json_t *jumped = probetop_json("--explain", "try_once", "--calls", "give_up", LOOKUPS("jump"));
	const json_t *yielded = probetop_json("--explain", "await_reply", LOOKUPS("yield"));
	const json_t *wandered = slowest(probetop_json("--explain", "main.descend if depth == 100", "--calls",
	                                               "main.descend", "--", fixture_path("goroutines")),
	                                 "main.descend");

	assert_matches(text_at(slowest(jumped, "try_once"), "note"), "return was not seen .*: 1$");
	assert_contains(text_at(slowest(yielded, "await_reply"), "note"), "were on another stack");
	assert_contains(text_at(wandered, "note"), "goroutine");
	assert_int_equal(number_at(wandered, "running_ns"), 0);
}

static void a_call_that_hangs_is_said_to_have_no_record_and_no_waker(UNUSED_STATE)
{
	Child *throng = fixture_start("throng", "3", "0");
	Child *probetop = child_start(
		ARGV(probetop_path(), "-b", "-p", child_pid_text(throng), "--explain", "stay", "--wakers"), NULL);

	probetop_wait_until_tracing(probetop);
	fixture_go(throng);
	assert_int_equal(fixture_number(throng, "inside"), 3);
	child_signal(probetop, SIGINT);
	child_succeed(probetop);
	assert_contains(child_out(probetop), "Calls that did not return have no record: 3");
	assert_contains(child_out(probetop), "Blocked time that has no waker");
	fixture_finish(throng);
}

static void inside_times_only_the_calls_that_pass(UNUSED_STATE)
{
	const char *const specs[] = {"two_steps if retval < 0", "two_steps if duration > 150ms"};

	for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
		const json_t *probe = report_probe(probetop_json("--inside", specs[i], LOOKUPS("step")), "two_steps");
		const json_t *nap = find_by(array_at(probe, "inside"), "callee", "nanosleep");

		assert_int_equal(number_at(probe, "split.count"), 1);
		assert_int_equal(number_at(find_by(array_at(probe, "inside"), "callee", "catalogue_find"), "count"),
		                 1);
		assert_in_range(number_at(nap, "max_ns"), 200000000, number_at(nap, "sum_ns"));
		assert_true(number_at(probe, "split.probes_ns") > 0);
	}
	assert_contains(child_out(probetop_run("-b", "--inside", "two_steps", LOOKUPS("step"))),
	                "... and 1 call site that never ran");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(four_planted_stalls_are_told_apart),
		TEST(locks_are_ranked_with_their_holders),
		TEST(records_are_in_history_merges_and_perfetto),
		TEST(a_tree_that_overflows_counts_what_was_cut_and_keeps_the_failure),
		TEST(an_error_is_followed_through_a_stripped_library),
		TEST(what_a_record_cannot_show_is_said),
		TEST(a_call_that_hangs_is_said_to_have_no_record_and_no_waker),
		TEST(inside_times_only_the_calls_that_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
