/* Run in the 6.1 guest, where each probe has a link of its own that is slow to remove. */
#include "tests/bench/bench.h"

#define KEYS 5

static unsigned count_descriptors(pid_t pid)
{
	g_autoptr(GDir) folder = g_dir_open(textf("/proc/%d/fd", pid), 0, NULL);
	unsigned count = 0;
	while (g_dir_read_name(folder))
		count++;
	return count;
}

static double time_help(Pty *pty)
{
	Samples times = {0};
	for (int i = 0; i < KEYS; i++) {
		pty_send(pty, "?");
		samples_add(&times, pty_wait_for(pty, "detach-all"));
		pty_send(pty, "\033");
		pty_wait_for(pty, "Probes");
	}
	return median(&times);
}

static void detaching_hundreds(UNUSED_STATE)
{
	assert_non_null(g_getenv("TEST_GUEST"));
	Pty *pty = pty_start(ARGV(probetop_path(), "--count", "k:tcp_*"));
	pty_wait_for(pty, "tcp_");
	unsigned attached = 0;
	for (unsigned former = 0; attached < 200 || attached != former;
	     attached = count_descriptors(pty_pid(pty))) {
		former = attached;
		pty_drain_for(pty, 3000);
	}
	figure("A key answered, with `k:tcp_*` attached", time_help(pty), "ms", 0);
	pty_time_key(pty, "D");
	figure("A key answered while they detach", time_help(pty), "ms", 0);
	figure("Share of their descriptors still open by then",
	       100.0 * count_descriptors(pty_pid(pty)) / attached, "%", 0);
	figure("The terminal given back on quitting then", pty_time_quit(pty), "ms", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(detaching_hundreds)};
	table_begin("Detaching on Linux 6.1, in the emulated guest", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
