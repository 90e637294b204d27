#include "tests/support/support.h"

#include <sys/stat.h>

static const char *paths(void)
{
	return private_copy(fixture_path("paths"));
}

static void assert_fails(Child *probetop, int status, const char *message)
{
	assert_int_equal(child_wait(probetop), status);
	assert_contains(child_err(probetop), message);
	assert_lacks(child_err(probetop), "probetop: tracing");
}

static void text_shares_standard_output_with_the_command(UNUSED_STATE)
{
	Child *probetop = probetop_run("--stacks", "leaf", "--", paths(), "10");

	child_succeed(probetop);
	assert_string_equal(child_err(probetop), "probetop: tracing\n");
	assert_matches(child_out(probetop), "^leaf 40$");
	assert_matches(child_out(probetop), "^ +40 +\\S+ +leaf +\\S*paths.c:\\d+$");
	assert_matches(child_out(probetop), "inlined_step +\\S*paths.c:\\d+ +\\(inlined\\)\n +proc_seldom");
}

static void other_formats_have_standard_output_to_themselves(UNUSED_STATE)
{
	Child *probetop = probetop_run("-f", "folded", "--stacks", "leaf", "--", paths(), "10");

	child_succeed(probetop);
	assert_matches(child_err(probetop), "^leaf 40$");
	assert_matches(
		child_out(probetop),
		"\\A_start;.*;main;proc_often;leaf 30\n_start;.*;main;proc_seldom;inlined_step;leaf 10\n\\z");
}

static void a_report_in_a_file_leaves_standard_output_to_the_command(UNUSED_STATE)
{
	const char *file = scratch_path("report");
	Child *probetop = probetop_run("-f", "json", "-o", file, "--count", "leaf", "--", paths(), "10");

	child_succeed(probetop);
	assert_matches(child_out(probetop), "^leaf 40$");
	assert_int_equal(report_hits(parse_json(file_text(file)), "leaf"), 40);
}

static void the_status_of_the_command_is_reported_but_not_returned(UNUSED_STATE)
{
	const char *shell = private_copy("/bin/sh");
	json_t *exited = probetop_json("--count", "libc:malloc", "--", shell, "-c", "exit 7");
	json_t *killed = probetop_json("--count", "libc:malloc", "--", shell, "-c", "kill -9 $$");

	assert_int_equal(number_at(exited, "target.exit_code"), 7);
	assert_contains(text_at(exited, "target.command"), " -c 'exit 7'");
	assert_int_equal(number_at(killed, "target.signal"), SIGKILL);
	assert_true(json_is_null(member_at(killed, "target.exit_code")));
}

static void a_signal_ends_tracing_with_a_report_and_the_process_lives_on(UNUSED_STATE)
{
	const int signals[] = {SIGINT, SIGTERM};
	Child *fixture = fixture_start(paths(), "10");

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		Child *probetop = probetop_start("-p", child_pid_text(fixture), "--count", "leaf");

		fixture_go(fixture);
		child_wait_for_out(fixture, textf("finished %zu0", i + 1));
		child_signal(probetop, signals[i]);
		assert_int_equal(report_hits(probetop_finish(probetop), "leaf"), 40);
	}
	fixture_finish(fixture);
}

static void a_duration_ends_tracing_and_the_command_with_it(UNUSED_STATE)
{
	Child *probetop = probetop_start("-d", "0.2", "--count", "leaf", "--", paths());

	child_succeed(probetop);

	json_t *report = parse_json(child_out(probetop));
	const char *executable = textf("/proc/%d/exe", (int)number_at(report, "target.pid"));

	assert_true(number_at(report, "elapsed_ns") >= 200000000);
	WAIT_UNTIL(!g_file_test(executable, G_FILE_TEST_EXISTS));
}

static void text_has_tables_each_interval(UNUSED_STATE)
{
	Child *fixture = fixture_start(paths(), "10");
	Child *probetop = child_start(
		ARGV(probetop_path(), "-i", "0.1", "-p", child_pid_text(fixture), "--count", "leaf"), NULL);

	child_wait_for_out(probetop, "(?s)the last .* 0 +0 +leaf.*the last ");
	fixture_finish(fixture);
	child_succeed(probetop);
	assert_matches(child_out(probetop), "(?s)totals over .* 40 +\\S+ +leaf");
}

static void text_streams_each_event_once(UNUSED_STATE)
{
	Child *fixture = fixture_start(paths(), "1");
	Child *probetop = child_start(
		ARGV(probetop_path(), "-i", "3600", "-p", child_pid_text(fixture), "--events", "proc_*"), NULL);

	probetop_wait_until_tracing(probetop);
	fixture_go(fixture);
	child_wait_for_out(probetop, "proc_seldom\\(");
	fixture_go(fixture);
	fixture_finish(fixture);
	child_succeed(probetop);
	assert_matches(child_out(probetop),
	               "\\A(.* proc_often\\(\\)  <.*>\n.* proc_seldom\\(\\)  <.*>\n){2}\n== ");
}

static void a_failure_to_attach_neither_starts_the_command_nor_costs_the_old_report(UNUSED_STATE)
{
	const char *old = scratch_write("old", "yesterday's report");
	Child *probetop = probetop_run("-o", old, "--count", "leaf", "--count", "proc_oftn", "--", paths());

	assert_fails(probetop, 1, "proc_often");
	assert_string_equal(child_out(probetop), "");
	assert_string_equal(file_text(old), "yesterday's report");
}

static void failures_and_wrong_usage_have_their_own_status(UNUSED_STATE)
{
	const char *program = paths();

	assert_fails(probetop_run("-o", "/no/such/folder/x", "--count", "leaf", "--", program), 1,
	             "Cannot write");
	assert_fails(probetop_run("--count", "leaf", "-p", "2147483647"), 1, "No process");
	assert_fails(probetop_run("--count", "leaf", "--", "/no/such/program"), 1, "No such file");
	assert_fails(probetop_run("--", program), 2, "--stacks");
	assert_fails(probetop_run("-f", "folded", "--count", "leaf", "--", program), 2, "--stacks");
	assert_fails(probetop_run("--frobnicate"), 2, "--help");
}

static void a_report_that_cannot_be_written_is_a_failure(UNUSED_STATE)
{
	Child *probetop = probetop_run("-o", "/dev/full", "--count", "leaf", "--", paths());

	assert_int_equal(child_wait(probetop), 1);
	assert_contains(child_err(probetop), "No space left");
}

static void under_sudo_the_command_and_the_report_are_the_users(UNUSED_STATE)
{
	const char *file = scratch_path("report");
	ChildOptions sudo = {.environment = ARGV("SUDO_UID=65534", "SUDO_GID=65534")};
	Child *probetop = child_run(ARGV(probetop_path(), "-o", file, "--count", "libc:malloc", "--",
	                                 private_copy("cat"), "/proc/self/status"),
	                            &sudo);
	struct stat status;

	child_succeed(probetop);
	assert_matches(child_out(probetop), "^Uid:(\t65534){4}\nGid:(\t65534){4}$");
	assert_matches(child_out(probetop), "^CapEff:\t0+$");
	assert_int_equal(stat(file, &status), 0);
	assert_int_equal(status.st_uid, NOBODY);
}

static void a_command_gets_the_descriptors_that_it_would_without_probetop(UNUSED_STATE)
{
	const char *list = textf("%s /proc/self/fd 7</dev/null", private_copy("ls"));
	const char *traced = textf("%s -o /dev/null --count libc:malloc -- %s", probetop_path(), list);

	assert_string_equal(output_of("sh", "-c", traced), output_of("sh", "-c", list));
}

static void listing_needs_no_privileges(UNUSED_STATE)
{
	const char *probetop = private_copy(probetop_path());
	const char *program = paths();
	ChildOptions nobody = {.user = NOBODY};
	Child *text = child_run(ARGV(probetop, "-l", "proc_*", program), &nobody);
	Child *json = child_run(ARGV(probetop, "-l", "main", "-f", "json", program), &nobody);

	child_succeed(text);
	child_succeed(json);
	assert_matches(child_out(text),
	               "\\A\\S*proc_often +\\S*paths.c:\\d+ +void proc_often.*\n\\S*proc_seldom .*\n\\z");

	json_t *point = member_at(parse_json(child_out(json)), "points.0");

	assert_int_equal(number_at(point, "line"), source_line("tests/fixtures/paths.c", "int main("));
	assert_string_equal(text_at(point, "params.1.name"), "argv");
	assert_string_equal(text_at(point, "params.1.type"), "char **");
}

static void the_name_of_the_output_picks_a_format_unless_one_is_given(UNUSED_STATE)
{
	const char *path = scratch_path("report.json");
	child_succeed(probetop_run("--count", "main", "-o", path, "--", fixture_path("once")));
	assert_int_equal(report_hits(parse_json(file_text(path)), "main"), 1);
	child_succeed(probetop_run("--count", "main", "-f", "text", "-o", path, "--", fixture_path("once")));
	assert_contains(file_text(path), "hits/s");
}

static void no_event_follows_the_limit_on_hits(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "100");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--events", "leaf", "--max-hits", "3");
	fixture_go(fixture);
	assert_int_equal(json_array_size(array_at(probetop_finish(probetop), "events")), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(text_shares_standard_output_with_the_command),
		TEST(other_formats_have_standard_output_to_themselves),
		TEST(a_report_in_a_file_leaves_standard_output_to_the_command),
		TEST(the_status_of_the_command_is_reported_but_not_returned),
		TEST(a_signal_ends_tracing_with_a_report_and_the_process_lives_on),
		TEST(a_duration_ends_tracing_and_the_command_with_it),
		TEST(text_has_tables_each_interval),
		TEST(text_streams_each_event_once),
		TEST(a_failure_to_attach_neither_starts_the_command_nor_costs_the_old_report),
		TEST(failures_and_wrong_usage_have_their_own_status),
		TEST(a_report_that_cannot_be_written_is_a_failure),
		TEST(under_sudo_the_command_and_the_report_are_the_users),
		TEST(a_command_gets_the_descriptors_that_it_would_without_probetop),
		TEST(listing_needs_no_privileges),
		TEST(the_name_of_the_output_picks_a_format_unless_one_is_given),
		TEST(no_event_follows_the_limit_on_hits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
