#include "tests/support/support.h"

typedef struct {
	int count;
	double running, waiting, blocked; /* shares of their time */
	int64_t running_ns;
} Crew;

static Crew crew_named(const json_t *report, const char *name)
{
	int64_t waiting_ns = 0, blocked_ns = 0;
	Crew crew = {0};
	size_t index;
	json_t *thread;
	json_array_foreach (array_at(report, "threads.list"), index, thread) {
		if (!g_str_equal(text_at(thread, "name"), name))
			continue;
		crew.count++;
		crew.running_ns += number_at(thread, "running_ns");
		waiting_ns += number_at(thread, "waiting_ns");
		blocked_ns += number_at(thread, "blocked_ns");
	}
	double all_ns = (double)(crew.running_ns + waiting_ns + blocked_ns);
	crew.running = (double)crew.running_ns / all_ns;
	crew.waiting = (double)waiting_ns / all_ns;
	crew.blocked = (double)blocked_ns / all_ns;
	return crew;
}

/* Other work on the machine can only add to the spinners' waiting. */
static void check_shares(const json_t *report, Child *fixture)
{
	Crew spinners = crew_named(report, "spinner");
	Crew locked = crew_named(report, "locked");
	assert_int_equal(spinners.count, 2);
	assert_true(spinners.running > 0.02 && spinners.running < 0.52);
	assert_true(spinners.waiting > 0.47 && spinners.blocked < 0.01);
	assert_int_equal(locked.count, 3);
	assert_true(locked.blocked > 0.8 && locked.running < 0.01);

	/* Their start, before they took that name, may be listed under their parent's. */
	int64_t brief_ns = fixture_number(fixture, "brief_ns");
	assert_true(crew_named(report, "brief").running_ns >= brief_ns * 9 / 10);
}

/* The first interval and the rest make up the whole. */
static void check_ranges(const char *session, const json_t *report)
{
	const json_t *first = member_at(parse_json(file_text(session)), "history.0");
	const char *cut = textf("%.6f", (double)(number_at(first, "to_ns") - number_at(first, "from_ns")) / 1e9);
	int64_t early_ns = crew_named(probetop_json("--view", session, "--to", cut), "spinner").running_ns;
	int64_t late_ns = crew_named(probetop_json("--view", session, "--from", cut), "spinner").running_ns;
	assert_true(early_ns > 0 && late_ns > 0);
	assert_int_equal(early_ns + late_ns, crew_named(report, "spinner").running_ns);
}

static void planted_threads_get_their_shares_and_their_waits(UNUSED_STATE)
{
	const char *session = scratch_path("crew.json");
	Child *fixture = fixture_start("crew");
	Child *probetop =
		probetop_start("-p", child_pid_text(fixture), "--threads", "-i", "0.3", "--save", session);
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	check_shares(report, fixture);

	const json_t *sampled = find_by(array_at(report, "threads.sampled_stacks"), "thread", "locked");
	assert_non_null(sampled);
	assert_contains(stack_text(sampled), "take_ledger");
	assert_true(flag_at(sampled, "complete"));

	json_t *viewed = probetop_json("--view", session);
	assert_true(json_equal(member_at(viewed, "threads"), member_at(report, "threads")));
	assert_int_equal(crew_named(probetop_json("--view", session, "--view", session), "spinner").running_ns,
	                 2 * crew_named(report, "spinner").running_ns);
	check_ranges(session, report);
	assert_matches(child_out(probetop_run("--view", session, "-b")),
	               "locked .3 .* take_ledger \\(futex\\) +sampled$");
}

static void traced_waits_carry_their_threads_names_and_replace_the_samples(UNUSED_STATE)
{
	const char *session = scratch_path("crew.json");
	Child *fixture = fixture_start("crew");
	Child *probetop =
		probetop_start("-p", child_pid_text(fixture), "--threads", "--offcpu", "--save", session);
	fixture_finish(fixture);
	assert_contains(stack_text(find_by(array_at(probetop_finish(probetop), "offcpu"), "thread", "napper")),
	                "<nap<");
	assert_matches(child_out(probetop_run("--view", session, "-b")), "locked .3 .* take_ledger \\(futex\\)$");
	assert_matches(child_out(probetop_run("--view", session, "-b", "-f", "folded", "--graph", "offcpu")),
	               "^locked;.*;take_ledger;");
}

static int64_t sum_of(const json_t *list, const char *key)
{
	int64_t sum = 0;
	size_t index;
	json_t *member;

	json_array_foreach (list, index, member)
		sum += number_at(member, key);
	return sum;
}

static void the_waits_of_a_thread_that_ends_unsampled_are_still_there(UNUSED_STATE)
{
	const json_t *report = probetop_json("--threads", "--", fixture_path("throng"), "20", "5");

	assert_true(stacks_sum(array_at(report, "threads.sampled_stacks"), "", "sum_ns") > 0);
	assert_int_equal(stacks_sum(array_at(report, "threads.sampled_stacks"), "", "sum_ns"),
	                 sum_of(array_at(report, "threads.list"), "blocked_ns"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_waits_of_a_thread_that_ends_unsampled_are_still_there),
		TEST(planted_threads_get_their_shares_and_their_waits),
		TEST(traced_waits_carry_their_threads_names_and_replace_the_samples),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
