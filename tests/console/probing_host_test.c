#include "tests/console/driver.h"

#define PATHS_SOURCE "tests/fixtures/paths.c"

static void space_attaches_and_the_paths_appear(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "100");
	Terminal *terminal = console_start_on(fixture, 80, 24);
	console_attach(terminal, "leaf");
	fixture_go(fixture);
	terminal_wait_for(terminal,
	                  " 300 +75.0% .*main→proc_often→leaf .*\n.* 100 +25.0% .*proc_seldom→inlined_step→leaf");

	terminal_keys(terminal, "2", "j", "Enter");
	terminal_wait_for(terminal, textf("inlined_step \\(inlined\\) +paths.c:%d ",
	                                  source_line(PATHS_SOURCE, "inlined call")));
	terminal_keys(terminal, "j", "j", "Space");
	terminal_wait_for(terminal, "2 attached");
	console_quit(terminal);
	fixture_finish(fixture);
}

static void detaching_one_probe_leaves_the_others_counting(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "10");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_find(terminal, "proc_often");
	terminal_type(terminal, "/proc_[os]*\ra");
	terminal_wait_for(terminal, "2 attached");
	fixture_go(fixture);
	terminal_wait_for(terminal, "all attached +20 ");

	console_find(terminal, "proc_seldom");
	terminal_keys(terminal, "Space", "Escape");
	terminal_wait_for(terminal, "1 attached");
	fixture_go(fixture);
	terminal_wait_for(terminal, "● proc_often +\\w+ +20 .*\n.*○ proc_seldom +\\w+ +10 ");

	terminal_keys(terminal, "D", "c");
	terminal_wait_for(terminal, "0 attached");
	terminal_wait_until_gone(terminal, "all attached");
	console_quit(terminal);
}

static void quick_presses_add_up(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "10");
	Terminal *terminal = console_start_on(fixture, 80, 24);
	console_find(terminal, "leaf");
	terminal_type(terminal, "  \033:count proc_often\r");
	terminal_wait_for(terminal, "1 attached(.|\n)*● proc_often(.|\n)*q quit");
	fixture_go(fixture);
	assert_lacks(terminal_wait_for(terminal, "● proc_often +10 "), "● leaf");
	console_quit(terminal);
}

static void a_command_waits_for_r_and_runs_again(UNUSED_STATE)
{
	Terminal *terminal = console_start(80, 24, "-i", "0.2", "--", private_copy(fixture_path("paths")), "5");
	terminal_wait_for(terminal, "not started");
	console_attach(terminal, "leaf");
	terminal_keys(terminal, "r");
	terminal_wait_for(terminal, "exited with 0(.|\n)* leaf +\\w+ +20 ");
	terminal_keys(terminal, "8");
	terminal_wait_for(terminal, "│ leaf 20 ");
	terminal_keys(terminal, "r", "1");
	terminal_wait_for(terminal, " leaf +\\w+ +40 ");
	console_quit(terminal);
}

static void a_command_with_probes_starts_by_itself(UNUSED_STATE)
{
	Terminal *terminal =
		console_start(80, 24, "--stacks", "proc_*", "--", private_copy(fixture_path("paths")), "7");
	terminal_wait_for(terminal, " 7 +50.0% .*main→proc_often .*\n.* 7 +50.0% .*main→proc_seldom");
	console_quit(terminal);
}

static void after_a_wrong_pid_the_picker_finds_the_process(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "10");
	Terminal *terminal = console_start(80, 24, "-i", "0.2", "-p", "4194305");
	terminal_wait_for(terminal, "4194305");
	terminal_type(terminal, textf("p/%s\r\r", child_pid_text(fixture)));
	terminal_wait_for(terminal, textf("paths \\(pid %s,", child_pid_text(fixture)));

	console_command(terminal, "stacks laef");
	terminal_wait_for(terminal, "laef(.|\n)*leaf");
	console_command(terminal, "stacks leaf");
	terminal_wait_for(terminal, "● leaf");
	console_quit(terminal);
}

static void without_privileges_a_binary_is_still_browsed(UNUSED_STATE)
{
	Terminal *terminal =
		console_start_argv(80, 24,
	                       ARGV("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
	                            private_copy(probetop_path()), private_copy(fixture_path("paths"))));
	console_find(terminal, "leaf");
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, "sudo");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(space_attaches_and_the_paths_appear),
		TEST(detaching_one_probe_leaves_the_others_counting),
		TEST(quick_presses_add_up),
		TEST(a_command_waits_for_r_and_runs_again),
		TEST(a_command_with_probes_starts_by_itself),
		TEST(after_a_wrong_pid_the_picker_finds_the_process),
		TEST(without_privileges_a_binary_is_still_browsed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
