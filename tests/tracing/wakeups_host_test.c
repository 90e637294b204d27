/* The kernel skips tracepoint programs while a BPF map is being read, and a tracer reads maps all the time.
 */
#include "tests/support/support.h"

static int64_t switches_of(Child *fixture)
{
	pid_t pid = child_pid(fixture);

	WAIT_UNTIL(process_state(pid) == 'S');
	return process_status_number(pid, "voluntary_ctxt_switches") +
	       process_status_number(pid, "nonvoluntary_ctxt_switches");
}

/* Another tracer on this machine can still cause a skip, which must then be told. */
static void every_switch_in_is_counted_or_a_warning_says_otherwise(UNUSED_STATE)
{
	Child *fixture = fixture_start("naps");
	const char *pid = child_pid_text(fixture);
	Child *probetop = probetop_start("-p", pid, "-i", "0.05", "--latency", "nanosleep", "--count",
	                                 textf("t:sched:sched_switch if next_pid == %s", pid));
	int64_t before = switches_of(fixture);

	fixture_go(fixture);
	child_wait_for_out(fixture, "^rested$");

	int64_t switches = switches_of(fixture) - before;
	int64_t hits = report_hits(probetop_stop(probetop), "sched:sched_switch");

	if (hits != switches)
		assert_contains(child_err(probetop), "the kernel has skipped hits");
	assert_in_range(hits, switches / 2, switches);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(every_switch_in_is_counted_or_a_warning_says_otherwise)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
