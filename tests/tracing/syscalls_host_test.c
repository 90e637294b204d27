/* System calls against strace, and in specs, reports and sessions. */
#include "tests/support/support.h"

static int compare_lines(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static const char *sorted_text(GPtrArray *lines)
{
	g_ptr_array_sort(lines, compare_lines);
	g_ptr_array_add(lines, NULL);
	return keep(g_strjoinv("\n", (char **)lines->pdata), g_free);
}

/* These two give a line for each system call: its name, its calls and its errors. */
static const char *counted_by_strace(const char *const *command)
{
	const char *path = scratch_path("strace");
	g_autoptr(GPtrArray) lines = g_ptr_array_new();

	child_wait(child_run(
		argv_join(ARGV("strace", "-c", "-f", "-U", "name,calls,errors", "-o", path), command), NULL));

	g_auto(GStrv) rows = g_strsplit(file_text(path), "\n", -1);

	for (char **row = rows; *row; row++) {
		const char *name = text_match(*row, "^(\\w+) +\\d");

		if (name && !g_str_equal(name, "total"))
			g_ptr_array_add(lines, (char *)textf("syscall:%s %s %s", name, text_match(*row, " (\\d+)"),
			                                     text_match(*row, " \\d+ +(\\d+)") ?: "0"));
	}
	assert_true(lines->len > 10);
	return sorted_text(lines);
}

static const char *counted_by_probetop(const char *const *command)
{
	json_t *report = probetop_finish(child_run(
		argv_join(ARGV(probetop_path(), "-b", "-f", "json", "--count", "syscall:* by errno", "--"), command),
		NULL));
	const json_t *probes = array_at(report, "probes");
	g_autoptr(GPtrArray) lines = g_ptr_array_new();

	for (size_t i = 0; i < json_array_size(probes); i++) {
		const json_t *probe = json_array_get(probes, i), *groups = member_at(probe, "groups");
		long errors = 0;

		for (size_t j = 0; j < json_array_size(groups); j++)
			if (number_at(json_array_get(groups, j), "key.errno") != 0)
				errors += number_at(json_array_get(groups, j), "hits");
		if (number_at(probe, "hits"))
			g_ptr_array_add(lines, (char *)textf("%s %ld %ld", text_at(probe, "name"),
			                                     (long)number_at(probe, "hits"), errors));
	}
	assert_true(json_array_size(probes) > 300);
	assert_nothing_lost(report);
	return sorted_text(lines);
}

static void calls_and_errors_equal_those_of_strace(UNUSED_STATE)
{
	const char *const *fixture = ARGV(fixture_path("syscaller"));
	const char *const *stock =
		ARGV("find", source_path("docs"), "-name", "k*.md", "-exec", "cmp", "{}", "{}", ";");

	assert_string_equal(counted_by_probetop(fixture), counted_by_strace(fixture));
	assert_string_equal(counted_by_probetop(stock), counted_by_strace(stock));
}

/* The kernel's own tracepoints go by its own table. These globs take in the calls that headers may lack. */
static void numbers_agree_with_the_running_kernel(UNUSED_STATE)
{
	json_t *report =
		probetop_json("--count", "syscall:*", "--count", "t:syscalls:sys_enter_*xattrat", "--count",
	                  "t:syscalls:sys_enter_*mount", "--count", "t:syscalls:sys_enter_f[ciu][hlt]*",
	                  "--count", "t:syscalls:sys_enter_[clmo][asp][cme][h_an]*", "--count",
	                  "t:syscalls:sys_enter_mmap", "--", fixture_path("syscaller"), "newer");
	const json_t *probes = array_at(report, "probes");

	assert_int_equal(report_hits(report, "syscall:unknown"), 0);
	assert_true(report_hits(report, "syscalls:sys_enter_mmap") > 0);
	for (size_t i = 0; i < json_array_size(probes); i++) {
		const json_t *probe = json_array_get(probes, i);
		const char *name = text_match(text_at(probe, "name"), "^syscalls:sys_enter_(.*)");

		if (name && number_at(probe, "hits") > 0)
			assert_int_equal(report_hits(report, textf("syscall:%s", name)), number_at(probe, "hits"));
	}
}

static void the_console_finds_and_attaches_one(UNUSED_STATE)
{
	Child *fixture = fixture_start("syscaller");
	Terminal *terminal =
		terminal_start(200, 45, ARGV(probetop_path(), "-i", "0.5", "-p", child_pid_text(fixture)));

	terminal_wait_for(terminal, "open_missing");
	terminal_type(terminal, "K/syscall:umount\r");
	terminal_wait_for(terminal, "umount2\\(char \\*name, int flags\\)");
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, "● syscall:umount2 ");
	fixture_finish(fixture);
	terminal_wait_for(terminal, "syscall:umount2 +\\w+ +1 ");
}

static void a_glob_reads_as_one_short_report(UNUSED_STATE)
{
	const char *text = child_out(probetop_run("-b", "--latency", "syscall:* by errno", "--hist",
	                                          "syscall:* retval by errno", "--", "true"));

	assert_matches(text, "^  \\.\\.\\. and \\d{3} probes with no hits$");
	assert_matches(text, "^Groups of \\d{3} probes by errno$");
	assert_lacks(text, "Groups of syscall:");
	assert_lacks(text, "reboot");
}

static void one_call_carries_several_probes(UNUSED_STATE)
{
	json_t *report = probetop_json("--count", "syscall:openat if filename == \"/no/such/page\"", "--count",
	                               "syscall:openat if filename ~ \"/no/such/f*\" && errno == ENOENT", "--",
	                               fixture_path("syscaller"));

	assert_int_equal(number_at(report, "probes.0.hits"), 3);
	assert_int_equal(number_at(report, "probes.1.hits"), 1);
}

static void a_session_keeps_them_and_traces_them_again(UNUSED_STATE)
{
	const char *session = scratch_path("session");

	probetop_json("--save", session, "--count", "syscall.umount2.return by name", "--",
	              fixture_path("syscaller"));

	json_t *viewed = probetop_json("--view", session);

	assert_string_equal(text_at(viewed, "probes.0.kind"), "syscall");
	assert_string_equal(text_at(viewed, "probes.0.groups.0.key.name"), "/no/such/mount");
	assert_int_equal(
		report_hits(probetop_json("--load", session, "--", fixture_path("syscaller")), "syscall:umount2"), 1);
}

static void a_module_or_a_go_package_of_that_name_comes_first(UNUSED_STATE)
{
	const char *program = private_copy_as(fixture_path("syscaller"), "syscall");

	assert_int_equal(
		report_hits(probetop_json("--count", "syscall:open_missing", "--", program), "open_missing"), 1);
	assert_matches(child_out(probetop_run("-l", "syscall.write", fixture_path("timed_go"))),
	               "^timed_go:syscall\\.write ");
	assert_matches(child_out(probetop_run("-l", "syscall.write", fixture_path("syscaller"))),
	               "^syscall:write ");
}

static void a_misspelt_name_is_answered_with_the_right_one(UNUSED_STATE)
{
	assert_matches(child_err(probetop_run("-l", "syscall:opnat")),
	               "No system call matches .* syscall:openat\\b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(calls_and_errors_equal_those_of_strace),
		TEST(numbers_agree_with_the_running_kernel),
		TEST(the_console_finds_and_attaches_one),
		TEST(a_glob_reads_as_one_short_report),
		TEST(one_call_carries_several_probes),
		TEST(a_session_keeps_them_and_traces_them_again),
		TEST(a_module_or_a_go_package_of_that_name_comes_first),
		TEST(a_misspelt_name_is_answered_with_the_right_one),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
