#include "engine/launch/launch.h"
#include "engine/system/procfs.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static Launch *hold(const char *const *argv)
{
	GError *error = NULL;
	Launch *launch = launch_hold(argv, OUTPUT_CAPTURED, &error);

	assert_no_error(error);
	return launch;
}

static Launch *start(const char *const *argv)
{
	Launch *launch = keep(hold(argv), (GDestroyNotify)launch_free);

	assert_true(launch_release(launch, NULL));
	return launch;
}

static GPtrArray *new_lines(void)
{
	return keep(g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
}

static const char *all_output(Launch *launch)
{
	GPtrArray *lines = new_lines();

	WAIT_UNTIL(!launch_read_output(launch, lines));
	g_ptr_array_add(lines, NULL);
	return keep(g_strjoinv("|", (char **)lines->pdata), g_free);
}

static const char *script(const char *name, const char *text)
{
	const char *path = scratch_write(name, text);

	assert_int_equal(chmod(path, 0755), 0);
	return path;
}

static const char *refusal(const char *command)
{
	g_autoptr(GError) error = NULL;

	assert_null(launch_hold(ARGV(command), OUTPUT_CAPTURED, &error));
	return textf("%s", error->message);
}

static bool exists(uint32_t pid)
{
	return g_file_test(textf("/proc/%u", pid), G_FILE_TEST_EXISTS);
}

static void a_command_that_is_never_released_never_runs(UNUSED_STATE)
{
	Launch *launch = hold(ARGV("touch", scratch_path("ran")));
	uint32_t pid = launch_pid(launch);

	launch_free(launch);
	assert_false(exists(pid));
	assert_false(g_file_test(scratch_path("ran"), G_FILE_TEST_EXISTS));
}

static void a_held_command_holds_none_of_our_descriptors(UNUSED_STATE)
{
	int ends[2];
	char byte;

	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
	keep(hold(ARGV("true")), (GDestroyNotify)launch_free);
	close(ends[1]);
	assert_int_equal(read(ends[0], &byte, 1), 0);
	close(ends[0]);
}

static void its_status_or_signal_is_reported(UNUSED_STATE)
{
	Launch *exits = start(ARGV("sh", "-c", "exit 7"));
	Launch *dies = start(ARGV("sh", "-c", "kill -USR1 $$"));
	int code;
	int number;

	WAIT_UNTIL(launch_reap(exits, &code, &number));
	assert_true(code == 7 && number == 0);
	WAIT_UNTIL(launch_reap(dies, &code, &number));
	assert_true(code == -1 && number == SIGUSR1);
}

static void it_starts_with_default_signals(UNUSED_STATE)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGINT);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGPIPE, SIG_IGN);

	const char *status = all_output(start(ARGV("cat", "/proc/self/status")));

	sigprocmask(SIG_UNBLOCK, &blocked, NULL);
	assert_matches(status, "SigBlk:..0{16}\\|");
	assert_matches(status, "SigIgn:.{10}0{8}\\|");
}

static void captured_output_is_escaped_and_cut(UNUSED_STATE)
{
	const char *text =
		all_output(start(ARGV("sh", "-c", "printf 'a\\033[2J\\r\\n%05000d\\n' 0; printf end >&2")));

	assert_matches(text, "^a\\\\x1b\\[2J\\|0{4096}\\.\\.\\. \\[line cut\\]\\|end$");
}

static void a_captured_command_has_a_terminal_but_not_ours(UNUSED_STATE)
{
	const char *text = all_output(
		start(ARGV("sh", "-c", "test -t 1 && echo buffered by line; cat; (echo >/dev/tty) || echo apart")));

	assert_matches(text, "^buffered by line\\|.*\\|apart$");
}

static void a_running_command_is_sent_sigterm(UNUSED_STATE)
{
	const char *mark = scratch_path("terminated");
	Launch *launch = hold(ARGV(
		"sh", "-c", textf("trap 'touch %s; exit' TERM; echo ready; while :; do sleep 0.05; done", mark)));
	GPtrArray *lines = new_lines();
	uint32_t pid = launch_pid(launch);

	launch_release(launch, NULL);
	WAIT_UNTIL(launch_read_output(launch, lines) && lines->len);
	launch_free(launch);
	WAIT_UNTIL(!exists(pid));
	assert_true(g_file_test(mark, G_FILE_TEST_EXISTS));
}

static void a_script_stands_for_its_interpreter(UNUSED_STATE)
{
	const char *shell = keep(realpath("/bin/sh", NULL), free);
	Launch *direct = start(ARGV(script("direct", "#! /bin/sh -e\necho $1"), "one"));
	Launch *through_env = start(ARGV(script("env", "#!/usr/bin/env sh\n")));

	assert_string_equal(launch_executable(direct), shell);
	assert_string_equal(launch_executable(through_env), shell);
	assert_string_equal(all_output(direct), "one");
}

static void what_cannot_run_is_refused_with_the_cause(UNUSED_STATE)
{
	const char *plain = private_copy("true");

	assert_int_equal(chmod(plain, 0644), 0);
	assert_matches(refusal(plain), "not executable|may not execute");
	assert_contains(refusal("no-such-command"), "PATH");
	assert_contains(refusal("/no/such/command"), "No such file");
	assert_contains(refusal("/usr"), "a directory");
	assert_contains(refusal(script("text", "echo\n")), "#!");
	assert_contains(refusal(script("dos", "#!/bin/sh\r\n")), "/bin/sh\\x0d");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_command_that_is_never_released_never_runs),
		TEST(a_held_command_holds_none_of_our_descriptors),
		TEST(its_status_or_signal_is_reported),
		TEST(it_starts_with_default_signals),
		TEST(captured_output_is_escaped_and_cut),
		TEST(a_captured_command_has_a_terminal_but_not_ours),
		TEST(a_running_command_is_sent_sigterm),
		TEST(a_script_stands_for_its_interpreter),
		TEST(what_cannot_run_is_refused_with_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
