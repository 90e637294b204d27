/* A kernel can skip or withhold the scheduler's events. What rests on them is still right, or says so. */
#include "tests/support/support.h"

static int64_t sleeps_of(Child *fixture)
{
	pid_t pid = child_pid(fixture);

	WAIT_UNTIL(process_state(pid) == 'S');
	return process_status_number(pid, "voluntary_ctxt_switches");
}

/* The kernel skips tracepoint programs while a BPF map is being read, by probetop or by another tracer. */
static void wake_ups_are_counted_or_a_warning_says_otherwise(UNUSED_STATE)
{
	Child *fixture = fixture_start("naps");
	const char *pid = child_pid_text(fixture);
	Child *probetop = probetop_start("-p", pid, "-i", "0.05", "--latency", "nanosleep", "--count",
	                                 textf("t:sched:sched_waking if args.pid == %s", pid));
	int64_t before = sleeps_of(fixture);

	fixture_go(fixture);
	child_wait_for_out(fixture, "^rested$");

	int64_t sleeps = sleeps_of(fixture) - before;
	int64_t hits = report_hits(probetop_stop(probetop), "sched:sched_waking");

	if (hits < sleeps * 99 / 100)
		assert_contains(child_err(probetop), "the kernel has skipped hits");
	assert_true(hits > sleeps / 2);
}

/* Some kernels withhold a few of the switches that give a thread the CPU. */
static void every_wait_is_counted_though_its_end_may_go_unseen(UNUSED_STATE)
{
	Child *fixture = fixture_start("naps", "40000");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--offcpu", "--inside", "nap");

	fixture_finish(fixture);

	json_t *report = probetop_finish(probetop);
	json_t *nap = report_probe(report, "nap");
	const json_t *waits = array_at(report, "offcpu"), *blocked = array_at(nap, "blocked");

	assert_nothing_lost(report);
	assert_int_equal(stacks_count(waits, "take_naps<main"), fixture_number(fixture, "sleeps"));
	assert_int_equal(stacks_count(blocked, "nanosleep<nap"), stacks_count(waits, "nanosleep<nap"));
	assert_int_equal(stacks_sum(blocked, "", "sum_ns"), number_at(nap, "split.blocked_ns"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(wake_ups_are_counted_or_a_warning_says_otherwise),
		TEST(every_wait_is_counted_though_its_end_may_go_unseen),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
