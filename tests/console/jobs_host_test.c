/* The list of jobs, and running one from it. */
#include "tests/console/driver.h"

static void one_key_lists_the_jobs_that_fit_and_enter_runs_one(UNUSED_STATE)
{
	Child *fixture = fixture_start("deeds", scratch_path(""), "files", "kernel");
	Terminal *terminal = console_start_argv(80, 40,
	                                        ARGV("env", "PROBETOP_KERNEL_MECHANISM=none", probetop_path(),
	                                             "-i", "0.2", "-p", child_pid_text(fixture)));

	terminal_keys(terminal, "J");

	const char *screen = terminal_wait_for(terminal, "\\d+ of \\d+ fit the target");

	assert_matches(screen,
	               " open +Files as they are opened(.|\n)* oom +not here: it is about the whole machine");
	assert_matches(screen, " postgres +not here: the target does not run postgres");
	terminal_type(terminal, "/Files as\r");
	terminal_wait_for(terminal, "1 of 1 fit(.|\n)*events syscall:openat filename flags retval");
	terminal_keys(terminal, "Enter");
	terminal_wait_for(terminal, "Timeline");
	fixture_go(fixture);
	terminal_wait_for(terminal, "planted\\.absent");
	console_command(terminal, "job oom");
	terminal_wait_for(terminal, "he job oom does not fit");
	console_quit(terminal);
}

static void a_job_on_the_command_line_starts_the_command_and_shows_its_view(UNUSED_STATE)
{
	Terminal *terminal =
		console_start(120, 24, "--job", "exit", "--", fixture_path("deeds"), scratch_path(""), "programs");

	terminal_wait_for(terminal, "Timeline(.|\n)*status=exit 3(.|\n)*status=SIGKILL");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_key_lists_the_jobs_that_fit_and_enter_runs_one),
		TEST(a_job_on_the_command_line_starts_the_command_and_shows_its_view),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
