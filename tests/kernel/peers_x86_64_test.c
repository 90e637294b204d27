/* Jobs beside the libbpf-tools of the same purpose, and the manual's table of those tools. */
#include "tests/support/planted.h"
#include "tests/support/support.h"

/* Each is ready once it has printed its heading. */
static Child *start_peer(const char *tool, const char *option, const char *heading)
{
	Child *peer = child_start(
		ARGV("stdbuf", "-oL", source_path(textf("build/servers/usr/sbin/%s", tool)), option), NULL);

	child_wait_for_out(peer, heading);
	return peer;
}

static int64_t count_lines(Child *peer, const char *pattern)
{
	g_auto(GStrv) lines = g_strsplit(child_out(peer), "\n", -1);
	int64_t count = 0;

	for (char **line = lines; *line; line++)
		count += text_match(*line, pattern) != NULL;
	return count;
}

static void assert_same_count(Child *peer, const char *pattern, const json_t *events)
{
	assert_int_not_equal(json_array_size(events), 0);
	child_wait_for_out(peer, pattern);
	WAIT_UNTIL(count_lines(peer, pattern) >= (int64_t)json_array_size(events));
	assert_int_equal(count_lines(peer, pattern), json_array_size(events));
}

static void events_of_one_process_are_those_that_the_peers_see(UNUSED_STATE)
{
	output_of("sh", "-c", "mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug");

	Child *fixture = fixture_start("deeds", scratch_path(""));
	Child *execs = start_peer("execsnoop", NULL, "ARGS"), *exits = start_peer("exitsnoop", NULL, "EXIT_CODE");
	Child *opens = start_peer("opensnoop", "-x", "PATH"), *signals = start_peer("sigsnoop", NULL, "RESULT");
	Child *connects = start_peer("tcpconnect", NULL, "DPORT"),
		  *lookups = start_peer("gethostlatency", NULL, "HOST");
	Child *probetop = probetop_start(PLANTED_JOBS, "-p", child_pid_text(fixture));

	fixture_finish(fixture);

	const json_t *report = probetop_finish(probetop);
	const char *killed = textf("%" G_GINT64_FORMAT, fixture_number(fixture, "killed"));
	const char *port = textf("%" G_GINT64_FORMAT, fixture_number(fixture, "port"));

	planted_check(report, fixture);
	/* execsnoop shows no arguments where their page is not resident. */
	assert_same_count(execs, textf("^sh +\\d+ +%d +0 ", child_pid(fixture)),
	                  events_with(report, "syscall:execve", "values.filename", "/bin/sh"));
	assert_same_count(exits, textf("^sh +\\d+ +%d .* code 3", child_pid(fixture)),
	                  events_with(report, "sched:", "args.status", "exit 3"));
	assert_same_count(opens, " 2 planted.absent",
	                  events_with(report, "syscall:open", "values.filename", "planted.absent"));
	assert_same_count(signals, textf(" deeds +9 +%s ", killed),
	                  events_with(report, "signal:", "values.to_pid", killed));
	assert_same_count(connects, textf("127.0.0.1 +%s", port),
	                  events_with(report, "sock:", "values.port", port));
	assert_same_count(lookups, "127.0.0.9", events_with(report, "getaddrinfo", "values.host", "127.0.0.9"));
}

/* Jobs have tests of their own, and a row with -p needs its program. */
static void every_spec_in_the_table_of_tools_attaches(UNUSED_STATE)
{
	if (!g_str_equal(g_getenv("TEST_GUEST"), "6.1")) {
		print_message("The table has the names of Linux 6.1.\n");
		skip();
	}

	const char *table = strstr(file_text(source_path("docs/from-other-tracers.md")), "| Tool | In |");
	g_auto(GStrv) rows = g_strsplit(table, "\n", -1);
	g_autoptr(GString) line = g_string_new("-f json -d 0.1");
	g_auto(GStrv) arguments = NULL;

	for (char **row = rows; *row; row++)
		g_string_append_printf(line, " %s", text_match(*row, "\\| `(--(?!job).*?)`") ?: "");
	assert_true(g_shell_parse_argv(line->str, NULL, &arguments, NULL));
	assert_true(g_strv_length(arguments) > 80);
	output_of("modprobe", "-a", "ext4", "xfs", "md_mod");

	Child *probetop = child_run(argv_join(ARGV(probetop_path()), (const char *const *)arguments),
	                            &(ChildOptions){.environment = ARGV("PROBETOP_KERNEL_MECHANISM=kprobe")});

	child_succeed(probetop);
	assert_lacks(child_err(probetop), "cannot attach");
	assert_lacks(child_err(probetop), "is not loaded");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(events_of_one_process_are_those_that_the_peers_see),
		TEST(every_spec_in_the_table_of_tools_attaches),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
