/* However probetop ends, its probes go with it and the target runs on. */
#include "tests/support/support.h"

static void check_ending(int signal)
{
	Child *fixture = fixture_start("paths", "10");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "leaf", "--count", "proc_*");
	assert_true(process_patched_bytes(child_pid(fixture)) > 0);
	fixture_go(fixture);
	child_wait_for_out(fixture, "^finished 10$");
	child_signal(probetop, signal);
	if (signal == SIGKILL)
		assert_int_equal(child_wait(probetop), 128 + SIGKILL);
	else
		assert_int_equal(report_hits(probetop_finish(probetop), "leaf"), 40);
	WAIT_UNTIL(process_patched_bytes(child_pid(fixture)) == 0);
	fixture_go(fixture);
	fixture_finish(fixture);
	assert_int_equal(fixture_number(fixture, "leaf"), 80);
}

static void an_interrupt_reports_and_detaches(UNUSED_STATE)
{
	check_ending(SIGINT);
}

static void a_termination_reports_and_detaches(UNUSED_STATE)
{
	check_ending(SIGTERM);
}

static void a_kill_leaves_no_probe(UNUSED_STATE)
{
	check_ending(SIGKILL);
}

static void a_duration_ends_the_trace_and_not_the_target(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths");
	json_t *report = probetop_json("-p", child_pid_text(fixture), "--count", "leaf", "-d", "0.1");
	assert_int_equal(report_hits(report, "leaf"), 0);
	fixture_finish(fixture);
}

static void a_launched_command_survives_a_kill(UNUSED_STATE)
{
	Child *probetop = probetop_start("--stacks", "leaf", "--", fixture_path("paths"), "10");
	child_wait_for_err(probetop, "^ready$");
	child_signal(probetop, SIGKILL);
	child_wait(probetop);
	child_close_input(probetop);
	WAIT_UNTIL(text_match(child_err(probetop), "^leaf 40$"));
}

/* In the console a command with no probes stays held, so the kill is sure to find it so. */
static void a_held_command_is_not_left_behind_by_a_kill(UNUSED_STATE)
{
	const char *evidence = scratch_path("ran");
	Terminal *terminal = terminal_start(100, 30, ARGV(probetop_path(), "--", "touch", evidence));
	pid_t probetop = terminal_pid(terminal);
	pid_t held;
	WAIT_UNTIL((held = process_first_child(probetop)));
	assert_int_equal(kill(probetop, SIGKILL), 0);
	WAIT_UNTIL(!process_alive(held));
	assert_false(g_file_test(evidence, G_FILE_TEST_EXISTS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_interrupt_reports_and_detaches),
		TEST(a_termination_reports_and_detaches),
		TEST(a_kill_leaves_no_probe),
		TEST(a_duration_ends_the_trace_and_not_the_target),
		TEST(a_launched_command_survives_a_kill),
		TEST(a_held_command_is_not_left_behind_by_a_kill),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
