/* Kernel functions that are attached one at a time take long enough to watch and to cancel. */
#include "tests/support/support.h"

#define ONE_AT_A_TIME "PROBETOP_KERNEL_MECHANISM=kprobe"
#define GLOB "k:tcp_*"
#define PROGRESS "attaching: \\d+ of \\d+, about \\d+ (s|min) left"

static void a_signal_cancels_a_long_attachment(UNUSED_STATE)
{
	Child *probetop = child_start(ARGV(probetop_path(), "-b", "--yes", "--count", GLOB),
	                              &(ChildOptions){.environment = ARGV(ONE_AT_A_TIME)});
	child_wait_for_err(probetop, PROGRESS);
	child_signal(probetop, SIGINT);
	assert_int_equal(child_wait(probetop), 1);
	assert_contains(child_err(probetop), "attaching was cancelled");
	assert_lacks(child_err(probetop), "probetop: tracing");
	assert_string_equal(child_out(probetop), "");
}

static void escape_cancels_a_long_attachment_and_keeps_the_other_probes(UNUSED_STATE)
{
	Terminal *terminal =
		terminal_start(140, 40, ARGV("env", ONE_AT_A_TIME, probetop_path(), "--count", "k:vfs_read"));
	terminal_wait_for(terminal, "● vfs_read");
	terminal_type(terminal, ":count " GLOB "\r");
	terminal_wait_for(terminal, PROGRESS ".*Esc cancels");
	terminal_keys(terminal, "Escape");
	const char *screen = terminal_wait_for(terminal, "attaching was cancelled");
	assert_contains(screen, "● vfs_read");
	assert_null(text_match(screen, "[●◌✗] tcp_"));
	terminal_keys(terminal, "q");
	assert_int_equal(terminal_wait_exit(terminal), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_signal_cancels_a_long_attachment),
		TEST(escape_cancels_a_long_attachment_and_keeps_the_other_probes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
