/* The kernel skips tracepoint programs while a BPF map is being read, and a tracer reads maps all the time.
 */
#include "tests/support/support.h"

static int64_t sleeps_of(Child *fixture)
{
	pid_t pid = child_pid(fixture);

	WAIT_UNTIL(process_state(pid) == 'S');
	return process_status_number(pid, "voluntary_ctxt_switches");
}

/* Another tracer on this machine can still cause a skip, which must then be told. */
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

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(wake_ups_are_counted_or_a_warning_says_otherwise)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
