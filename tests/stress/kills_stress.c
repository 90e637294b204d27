/* probetop is killed while it starts, attaches, traces and detaches. */
#include "tests/stress/target.h"

#include <stdio.h>
#include <unistd.h>

#define KILLS 100

static Child *start_tracing(Child *toil)
{
	return child_start(ARGV(probetop_path(), "-f", "json", "-p", child_pid_text(toil), "--stacks", "toil_*",
	                        "--latency", "toil_*", "--events", "toil_hash", "--latency",
	                        "libc:pthread_mutex_*lock", "--leaks", "--profile"),
	                   NULL);
}

static void the_target_is_unharmed_by_a_kill_at_any_moment(UNUSED_STATE)
{
	alarm(0);
	Child *toil = fixture_start("toil");
	int64_t start = g_get_monotonic_time();
	Child *timed = start_tracing(toil);
	probetop_wait_until_tracing(timed);
	int start_up = (int)(g_get_monotonic_time() - start);
	probetop_stop(timed);

	int probed = 0;
	for (int i = 0; i < KILLS; i++) {
		Child *probetop = start_tracing(toil);
		if (roll(3) == 0) {
			probetop_wait_until_tracing(probetop);
			child_signal(probetop, SIGINT);
			g_usleep(roll(start_up / 4));
		} else {
			g_usleep(roll(2 * start_up));
		}
		probed += process_patched_bytes(child_pid(toil)) > 0;
		child_reap(probetop);
		WAIT_UNTIL(process_patched_bytes(child_pid(toil)) == 0);
		toil_await_round(toil);
	}
	printf("killed %d times, %d of them with probes in place\n", KILLS, probed);
	assert_true(probed > 0);
	toil_finish_unharmed(toil);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(the_target_is_unharmed_by_a_kill_at_any_moment)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
