#include "tests/console/driver.h"

static void a_function_is_timed_and_its_calls_listed_from_the_keyboard(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "25");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_attach(terminal, "proc_often");
	terminal_keys(terminal, "e");
	terminal_wait_for(terminal, "● proc_often +ste ");
	fixture_go(fixture);
	terminal_wait_for(terminal, "Latency(.|\n)* proc_often +25 (.|\n)*s - .*█");
	terminal_keys(terminal, "3", "Enter", "Enter");
	terminal_wait_for(terminal, "a call of(.|\n)* main +paths.c");
	terminal_keys(terminal, "4");
	terminal_wait_for(terminal,
	                  textf("25 events(.|\n)*paths +%s proc_often +[\\d.]+.s", child_pid_text(fixture)));
	terminal_keys(terminal, "1", "t", "s");
	terminal_wait_for(terminal, "● proc_often +e +25 ");
	console_quit(terminal);
}

static void a_live_probe_s_condition_is_edited(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "1");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_attach(terminal, "fixture_report");
	terminal_type(terminal, "Eval\tif value > 1\r");
	terminal_wait_for(terminal, "of value if value > 1 ");
	for (int round = 1; round <= 3; round++) {
		fixture_go(fixture);
		child_wait_for_out(fixture, textf("finished %d", round));
	}
	terminal_wait_for(terminal, "● fixture_report if .* ste +2 ");
	terminal_keys(terminal, "4");
	assert_lacks(terminal_wait_for(terminal, "value=2 .*\n.*value=3 "), "value=1 ");

	terminal_type(terminal, "1E\x17\x17 == nonsense\r");
	terminal_wait_for(terminal, "if value > 1 (.|\n)*nonsense");
	terminal_type(terminal, "E\x15refine\r");
	terminal_wait_for(terminal, "● fixture_report +ste +0 ");
	console_quit(terminal);
}

static void a_mistyped_value_does_not_stick(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "5");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_command(terminal, "latency leaf typo");
	terminal_wait_for(terminal, "cannot attach leaf: .*typo");
	console_command(terminal, "latency leaf");
	terminal_wait_for(terminal, "● leaf +t +0 ");
	console_command(terminal, "events leaf if slip > 1");
	terminal_wait_for(terminal, "cannot attach leaf: .*slip");
	console_command(terminal, "stacks leaf");
	terminal_wait_for(terminal, "● leaf +st +0 ");
	fixture_go(fixture);
	terminal_wait_for(terminal, "● leaf +st +20 ");
	console_command(terminal, "detach leaf");
	console_command(terminal, "events leaf blunder");
	assert_matches(terminal_wait_for(terminal, "cannot attach leaf: .*blunder"), "○ leaf .* 20 ");
	console_quit(terminal);
}

static void a_new_condition_gets_figures_of_its_own(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "1");
	const char *session = scratch_path("session");
	Terminal *terminal = console_start(160, 45, "-i", "0.2", "--save", session, "-p", child_pid_text(fixture),
	                                   "--count", "leaf", "--stacks", "proc_often", "--latency", "proc_often",
	                                   "--events", "proc_often", "--inside", "proc_often");
	terminal_wait_for(terminal, "2 attached");
	child_send(fixture, "\n\n\n");
	terminal_wait_for(terminal, "● proc_often +stei +3 ");
	console_command(terminal, "count proc_often if pid > 1");
	terminal_wait_for(terminal, "● proc_often if .* stei +0 ");
	child_send(fixture, "\n\n");
	terminal_wait_for(terminal, "● proc_often if .* stei +2 ");
	console_quit(terminal);

	json_t *report = probetop_json("--view", session);
	assert_int_equal(report_hits(report, "leaf"), 5 * 4);
	assert_int_equal(report_hits(report, "proc_often"), 2);
	assert_int_equal(stacks_count(report_stacks(report, "proc_often"), ""), 2);
	assert_int_equal(number_at(report_probe(report, "proc_often"), "latency.count"), 2);
	assert_int_equal(number_at(report_probe(report, "proc_often"), "self.count"), 2);
	assert_int_equal(json_array_size(array_at(report_probe(report, "proc_often"), "latency.slowest")), 2);
}

static void the_lines_that_bash_reads_appear_among_its_wake_ups(UNUSED_STATE)
{
	Terminal *shell = terminal_start(80, 24, ARGV("PS1=ready>", private_copy("bash"), "--norc", "-i"));
	terminal_wait_for(shell, "ready>");
	Terminal *terminal =
		console_start(160, 45, "-p", textf("%d", terminal_pid(shell)), "--events",
	                  "readline%return +0($retval):string", "--events", "t:sched:sched_wakeup");
	terminal_wait_for(terminal, "2 attached");
	terminal_keys(terminal, "4");
	terminal_type(shell, ": first\r");
	terminal_wait_for(terminal, "sched:sched_wakeup(.|\n)*readline = \": first\"");
	console_quit(terminal);
}

static void tracepoints_are_a_key_away_and_fire_for_the_target(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "1");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	terminal_wait_for(terminal, "○ leaf");
	terminal_type(terminal, "K/sched_process_exit\r");
	terminal_wait_for(terminal, "kernel(.|\n)*^│ ○ sched:sched_process_exit ");
	terminal_keys(terminal, "e");
	terminal_wait_for(terminal, "● sched:sched_process_exit ");
	output_of("true");
	fixture_finish(fixture);
	terminal_keys(terminal, "4");
	terminal_wait_for(terminal,
	                  textf(" 1 event (.|\n)*sched_process_exit comm=.*pid=%s", child_pid_text(fixture)));
	console_quit(terminal);
}

static void a_costly_probe_is_paused_and_a_key_resumes_it(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "4000000000");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_command(terminal, "set max-overhead 1");
	console_command(terminal, "set over-budget pause");
	console_attach(terminal, "leaf");
	fixture_go(fixture);
	terminal_wait_for(terminal, "‖ leaf .* paused(.|\n)*Space resumes it");
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, "● leaf +st .*\\d%");
	console_quit(terminal);
}

static void a_costly_probe_is_sliced_until_the_settings_say_otherwise(UNUSED_STATE)
{
	Child *fixture = fixture_start("pulse", "0", "1000000", "0");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_command(terminal, "set max-overhead 3");
	console_attach(terminal, "serve");
	fixture_go(fixture);
	terminal_wait_for(terminal, "1 sliced(.|\n)*◐ serve +st +~\\d.* ~\\d(.|\n)*estimated from slices");
	terminal_wait_for(terminal, "2 Stacks .*~on (.|\n)*│ +~\\d\\S* +\\S+% .*→serve");
	terminal_keys(terminal, "t");
	terminal_wait_for(terminal, "◐ serve +s +~\\d");
	console_command(terminal, "set max-overhead 0");
	terminal_wait_for(terminal, "● serve +s +~\\S+ +\\d");
	console_command(terminal, "set max-overhead 3");
	terminal_wait_for(terminal, "◐ serve");
	console_command(terminal, "set over-budget pause");
	terminal_wait_for(terminal, "‖ serve +s +~.* paused");
	console_quit(terminal);
}

static void a_sliced_probe_comes_on_for_good_when_its_load_ends(UNUSED_STATE)
{
	Child *fixture = fixture_start("pulse", "0", "1000000", "0");
	Terminal *terminal = console_start_on(fixture, 80, 24);
	console_command(terminal, "set max-overhead 3");
	console_attach(terminal, "serve");
	fixture_go(fixture);
	terminal_wait_for(terminal, "◐ serve");
	child_signal(fixture, SIGSTOP);
	terminal_wait_for(terminal, "● serve +st +~\\S+ +0 ");
	child_signal(fixture, SIGCONT);
	terminal_wait_for(terminal, "◐ serve");
	child_signal(fixture, SIGKILL);
	terminal_wait_for(terminal, "● serve +st +~\\S+ +0 ");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_function_is_timed_and_its_calls_listed_from_the_keyboard),
		TEST(a_live_probe_s_condition_is_edited),
		TEST(a_mistyped_value_does_not_stick),
		TEST(a_new_condition_gets_figures_of_its_own),
		TEST(the_lines_that_bash_reads_appear_among_its_wake_ups),
		TEST(tracepoints_are_a_key_away_and_fire_for_the_target),
		TEST(a_costly_probe_is_paused_and_a_key_resumes_it),
		TEST(a_costly_probe_is_sliced_until_the_settings_say_otherwise),
		TEST(a_sliced_probe_comes_on_for_good_when_its_load_ends),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
