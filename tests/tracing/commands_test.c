/* Commands that probetop launches. */
#include "tests/support/support.h"

#include <sys/stat.h>

static void a_single_malloc_is_caught_with_names_and_lines(UNUSED_STATE)
{
	json_t *report = probetop_json("--stacks", "malloc", "--", fixture_path("once"));
	json_t *stacks = report_stacks(report, "malloc");
	assert_int_equal(report_hits(report, "malloc"), 1);
	assert_int_equal(stacks_count(stacks, "malloc<allocate_once<main"), 1);
	assert_int_equal(stacks_count_complete(stacks), 1);
	assert_contains(text_at(stacks, "0.frames.0.module"), "libc");
	assert_contains(text_at(stacks, "0.frames.1.file"), "once.c");
	assert_int_equal(number_at(stacks, "0.frames.1.line"),
	                 source_line("tests/fixtures/once.c", "only allocation"));
	assert_int_equal(number_at(stacks, "0.frames.2.line"), source_line("tests/fixtures/once.c", "only call"));
	/* Naming the frames takes longer than this program runs, and is no part of the time behind a rate. */
	assert_int_equal(number_at(report, "probes.0.attached_ns"), number_at(report, "elapsed_ns"));
	assert_nothing_lost(report);
}

static void main_itself_is_caught(UNUSED_STATE)
{
	json_t *report = probetop_json("--stacks", "main", "--", fixture_path("once"));
	assert_int_equal(stacks_count_complete(report_stacks(report, "main")), 1);
}

static void what_runs_before_the_exec_is_not_counted(UNUSED_STATE)
{
	json_t *report =
		probetop_json("--count", "libc:exec*", "--count", "libc:read", "--", fixture_path("once"));
	assert_int_equal(number_at(report, "probes.0.hits"), 0);
}

static void a_failing_command_is_still_a_finished_trace(UNUSED_STATE)
{
	json_t *report = probetop_json("--count", "main", "--", fixture_path("once"), "7");
	assert_int_equal(number_at(report, "target.exit_code"), 7);
	report = probetop_json("--count", "libc:kill", "--", "sh", "-c", "kill -KILL $$");
	assert_int_equal(number_at(report, "target.signal"), SIGKILL);
	assert_int_equal(report_hits(report, "kill"), 1);
}

static void a_script_is_traced_through_its_interpreter(UNUSED_STATE)
{
	const char *script = scratch_write("script", "#!/bin/sh\ncd /; cd /; cd /\n");
	assert_int_equal(chmod(script, 0755), 0);
	assert_int_equal(report_hits(probetop_json("--count", "libc:chdir", "--", script), "chdir"), 3);
}

static void the_command_reads_our_input_and_stays_out_of_the_report(UNUSED_STATE)
{
	Child *probetop = probetop_start("--count", "leaf", "--", fixture_path("paths"), "5");
	child_send(probetop, "\n\n\n");
	json_t *report = probetop_finish(probetop);
	assert_contains(child_err(probetop), "finished 15\n");
	assert_int_equal(report_hits(report, "leaf"), fixture_number(probetop, "leaf"));
}

static void under_sudo_the_command_runs_as_the_invoking_user(UNUSED_STATE)
{
	Child *probetop = child_run(
		ARGV(probetop_path(), "-f", "json", "--count", "libc:exit", "--", "cat", "/proc/self/status"),
		&(ChildOptions){.environment = ARGV("SUDO_UID=65534", "SUDO_GID=65534", "SUDO_USER=nobody")});
	assert_int_equal(report_hits(probetop_finish(probetop), "exit"), 1);
	assert_matches(child_err(probetop), "^Uid:(\\s+65534){4}$");
	assert_matches(child_err(probetop), "^Gid:(\\s+65534){4}$");
	assert_matches(child_err(probetop), "^Groups:\\s*(65534 ?)?$");
	assert_matches(child_err(probetop), "^CapEff:\\s+0+$");
}

static void the_command_inherits_nothing_of_ours(UNUSED_STATE)
{
	/* The masks' last digits only: glibc uses the first real-time signals for itself. */
	const char *const *show =
		ARGV("sh", "-c", "cd /proc/$$; echo fd/*; exec sed -n 's/^Sig[BI].*\\t.\\{9\\}//p' status");
	Child *probetop =
		child_run(argv_join(ARGV(probetop_path(), "-f", "json", "--count", "libc:exit", "--"), show), NULL);
	child_succeed(probetop);
	assert_contains(child_err(probetop), command_output(show));
}

static void the_command_is_terminated_when_the_trace_ends(UNUSED_STATE)
{
	Child *probetop = probetop_start("--count", "leaf", "--", fixture_path("paths"));
	child_wait_for_err(probetop, "^ready$");
	pid_t pid = (pid_t)number_at(probetop_stop(probetop), "target.pid");
	WAIT_UNTIL(!process_alive(pid));
}

static void a_command_is_not_run_when_nothing_can_be_attached(UNUSED_STATE)
{
	Child *probetop = probetop_run("--count", "no_such_function", "--", fixture_path("paths"));
	assert_int_equal(child_wait(probetop), 1);
	assert_lacks(child_out(probetop), "ready\n");
	assert_lacks(child_err(probetop), "ready\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_single_malloc_is_caught_with_names_and_lines),
		TEST(main_itself_is_caught),
		TEST(what_runs_before_the_exec_is_not_counted),
		TEST(a_failing_command_is_still_a_finished_trace),
		TEST(a_script_is_traced_through_its_interpreter),
		TEST(the_command_reads_our_input_and_stays_out_of_the_report),
		TEST(under_sudo_the_command_runs_as_the_invoking_user),
		TEST(the_command_inherits_nothing_of_ours),
		TEST(the_command_is_terminated_when_the_trace_ends),
		TEST(a_command_is_not_run_when_nothing_can_be_attached),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
