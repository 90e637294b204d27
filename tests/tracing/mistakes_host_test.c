/* Each mistake gets one line that names the cause and the remedy, and exit status 1. */
#include "tests/support/support.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *refusal(Child *probetop)
{
	const char *message = child_err(probetop);
	if (child_wait(probetop) != 1 || !text_match(message, "\\Aprobetop: .+\\n\\z"))
		fail_test("not one line and status 1, but %d:\n%s", child_wait(probetop), message);
	assert_string_equal(child_out(probetop), "");
	return message;
}

static Child *run_unprivileged(const char *const *arguments)
{
	return child_run(argv_join(ARGV(private_copy(probetop_path())), arguments),
	                 &(ChildOptions){.user = NOBODY, .directory = "/"});
}

static void tracing_without_privileges_names_sudo(UNUSED_STATE)
{
	const char *binary = private_copy(fixture_path("paths"));
	assert_contains(refusal(run_unprivileged(ARGV("--count", "leaf", binary))), "sudo");
	assert_contains(refusal(run_unprivileged(ARGV("--count", "leaf", "--", binary))), "sudo");
	Child *fixture = fixture_start(binary);
	assert_contains(refusal(run_unprivileged(ARGV("--count", "leaf", "-p", child_pid_text(fixture)))),
	                "sudo");
}

static void listing_needs_no_privileges(UNUSED_STATE)
{
	Child *probetop =
		run_unprivileged(ARGV("-f", "json", "-l", "proc_*", private_copy(fixture_path("paths"))));
	json_t *points = array_at(probetop_finish(probetop), "points");
	assert_int_equal(json_array_size(points), 2);
	assert_int_equal(number_at(find_by(points, "name", "proc_often"), "line"),
	                 source_line("tests/fixtures/paths.c", "void proc_often"));
}

static void a_missing_process_is_named(UNUSED_STATE)
{
	const char *beyond_any = g_strchomp((char *)file_text("/proc/sys/kernel/pid_max"));
	assert_contains(refusal(probetop_run("-p", beyond_any, "--count", "leaf")), beyond_any);
	assert_contains(refusal(probetop_run("-p", "no-such-name", "--count", "leaf")), "no-such-name");
}

static void unrelated_namesakes_are_listed(UNUSED_STATE)
{
	const char *name = textf("twin%d", getpid());
	const char *binary = private_copy_as(fixture_path("paths"), name);
	Child *one = fixture_start(binary);
	Child *other = fixture_start(binary);
	const char *message = refusal(probetop_run("-p", name, "--count", "leaf"));
	assert_contains(message, child_pid_text(one));
	assert_contains(message, child_pid_text(other));
}

static void what_is_no_binary_is_called_what_it_is(UNUSED_STATE)
{
	const char *wrapper = scratch_write("wrapper", "#!/bin/sh\nexit\n");
	assert_int_equal(chmod(wrapper, 0755), 0);
	const char *message = refusal(probetop_run(wrapper, "--count", "main"));
	assert_contains(message, "script");
	assert_contains(message, "/bin/sh");
	assert_contains(refusal(probetop_run(scratch_path(""), "--count", "main")), "directory");
	assert_contains(refusal(probetop_run(scratch_write("empty", ""), "--count", "main")), "empty");
	assert_contains(refusal(probetop_run(scratch_path("absent"), "--count", "main")), "absent");
	assert_int_equal(mkfifo(scratch_path("pipe"), 0644), 0);
	assert_contains(refusal(probetop_run(scratch_path("pipe"), "--count", "main")), "pipe");
}

static void a_command_that_cannot_run_is_named(UNUSED_STATE)
{
	assert_contains(refusal(probetop_run("--count", "main", "--", "no-such-command")), "no-such-command");
	assert_contains(refusal(probetop_run("--count", "main", "--", scratch_write("notes", "text\n"))),
	                "notes");
}

static void a_misspelt_name_gets_near_names(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths");
	const char *message = refusal(probetop_run("-p", child_pid_text(fixture), "--stacks", "proc_oftn"));
	assert_contains(message, "proc_oftn");
	assert_contains(message, "proc_often");
	fixture_finish(fixture);
}

static void a_miss_in_a_stripped_binary_says_what_would_help(UNUSED_STATE)
{
	const char *binary = private_copy_as(fixture_path("detours-stripped"), "bare");
	const char *message = refusal(probetop_run(binary, "--count", "by_recursion"));
	assert_contains(message, "stripped");
	assert_matches(message, "--debug-dir|dbgsym");
}

static void no_output_replaces_a_program_or_a_session_that_is_read(UNUSED_STATE)
{
	const char *binary = private_copy(fixture_path("once")), *session = scratch_path("kept.json");
	assert_contains(refusal(probetop_run("--count", "main", "--save", binary, "--", binary)), "is a program");
	assert_contains(refusal(probetop_run("--count", "main", "-o", binary, "--", binary)), "is a program");
	output_of("cmp", binary, fixture_path("once"));

	child_succeed(probetop_run("--count", "main", "--save", session, "--", binary));
	const char *saved = file_text(session);
	assert_int_equal(child_wait(probetop_run("--view", session, "-o", scratch_path("./kept.json"))), 2);
	assert_string_equal(file_text(session), saved);
}

static void a_near_miss_is_answered_with_what_was_meant(UNUSED_STATE)
{
	const char *once = fixture_path("once");
	assert_contains(child_err(probetop_run("--stakcs", "main")), "did you mean --stacks?");
	assert_contains(child_err(probetop_run("--profile", "499", "--", once)), "--profile=499");
	assert_contains(refusal(probetop_run("--count", "sched:sched_switch", "--", once)),
	                "t:sched:sched_switch");

	Child *probetop = probetop_run("--count", "libcc:malloc", "--", once);
	assert_contains(child_err(probetop), "did you mean libc?");
	assert_contains(child_out(probetop), "never attached");
}

static void a_spec_that_would_mislead_gets_advice(UNUSED_STATE)
{
	static const char *const cases[][3] = {
		{"--count", "open_settings if errno == -ENOENT", "errno is never negative"},
		{"--count", "syscall:openat if retval == ENOENT", "write -ENOENT"},
		{"--count", "start_up if pages ~ \"[ab]*\"", "takes [ and ] as they are"},
		{"--count", "submit by job%3", "only a condition can calculate"},
		{"--count", "submit if job > 1 by job", "`by` goes before `if`"},
		{"--count", "submit..complete", "spaces around the two dots"},
		{"--hist", "libc:nanosleep arg0[0]", "whole numbers"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		Child *probetop =
			probetop_run("-b", cases[i][0], cases[i][1], "--", fixture_path("lookups"), "start");

		assert_contains(textf("%s%s", child_out(probetop), child_err(probetop)), cases[i][2]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_spec_that_would_mislead_gets_advice),
		TEST(tracing_without_privileges_names_sudo),
		TEST(listing_needs_no_privileges),
		TEST(a_missing_process_is_named),
		TEST(unrelated_namesakes_are_listed),
		TEST(what_is_no_binary_is_called_what_it_is),
		TEST(a_command_that_cannot_run_is_named),
		TEST(a_misspelt_name_gets_near_names),
		TEST(a_miss_in_a_stripped_binary_says_what_would_help),
		TEST(no_output_replaces_a_program_or_a_session_that_is_read),
		TEST(a_near_miss_is_answered_with_what_was_meant),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
