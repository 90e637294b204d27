/* The portable file, which TESTED_PROBETOP names, in roots that have nothing of what it was built with. */
#include "tests/support/planted.h"
#include "tests/support/support.h"

#include <sys/stat.h>

#define UNAVAILABLE 77
#define ENTER                                                                                                \
	"cd \"$0\" && mkdir -p proc sys dev && for each in proc sys dev; do mount --rbind /$each $each; done "   \
	"&& exec chroot . \"$@\""

/* A command line for the program, as the only file in the test's root so far. */
static const char *const *in_root(const char *const *arguments)
{
	output_of("cp", probetop_path(), scratch_path("root/probetop"));
	return argv_join(ARGV("unshare", "-m", "sh", "-c", ENTER, scratch_path("root"), "/probetop"), arguments);
}

static void it_is_small_and_names_its_build_and_its_libraries(UNUSED_STATE)
{
	const char *page = file_text(source_path("docs/installation.md"));
	g_auto(GStrv) archives = g_strsplit(
		output_of("sh", "-c",
	              "grep -oE '[a-z_0-9.-]+\\.a\\(' \"$0.map\" | sort -u | sed 's/\\.a(//; s/-[0-9.]*$//'",
	              probetop_path()),
		"\n", -1);
	struct stat status;

	assert_int_equal(stat(probetop_path(), &status), 0);
	assert_true(status.st_size < 15000000);
	assert_matches(output_of(probetop_path(), "--version"),
	               "^probetop \\d+\\.\\d+\\.\\d+ \\(.+, (x86_64|arm64), portable\\)$");
	assert_true(g_strv_length(archives) > 15);
	for (char **name = archives; *name && **name; name++)
		assert_matches(page, textf("^\\| [^|]*`%s`", *name));
}

static void the_console_works_in_an_empty_root(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "100");
	Terminal *console = terminal_start(
		100, 30,
		argv_join(ARGV("env", "LC_ALL=de_DE.UTF-8", "TERM=xterm-kitty"),
	              in_root(ARGV("-p", child_pid_text(fixture), "-i", "0.2", "--stacks", "leaf"))));

	terminal_wait_for(console, "● leaf");
	fixture_go(fixture);
	terminal_wait_for(console, "● leaf .* 400 (.|\n)*proc_often");
	terminal_type(console, ":größe\r");
	terminal_wait_for(console, "größe");
	terminal_keys(console, "q");
	assert_int_equal(terminal_wait_exit(console), 0);
}

static void it_traces_a_program_under_musl(UNUSED_STATE)
{
	const char *program = scratch_path("root/paths");

	output_of("musl-gcc", "-O2", "-fomit-frame-pointer", "-I", source_path("."), "-o", program,
	          source_path("tests/fixtures/paths.c"));
	output_of("sh", "-c", "cp -L /lib/ld-musl-*.so.1 \"$0\"", scratch_path("root/lib/."));

	const json_t *report = probetop_finish(
		child_run(in_root(ARGV("-f", "json", "--stacks", "leaf", "--", "/paths", "10")), NULL));

	assert_int_equal(report_hits(report, "leaf"), 40);
	assert_int_equal(stacks_count(report_stacks(report, "leaf"), "leaf<proc_often<main"), 30);
}

static void it_traces_the_bash_of_debian_11_and_says_that_it_cannot_download(UNUSED_STATE)
{
	Child *download =
		child_run(ARGV(source_path("tests/matrix/portable/debian-11")),
	              &(ChildOptions){.environment = ARGV(textf("XDG_CACHE_HOME=%s", g_get_user_cache_dir()))});

	if (child_wait(download) == UNAVAILABLE) {
		print_message("the mirror no longer has Debian 11\n");
		skip();
	}
	child_succeed(download);
	output_of("cp", "-aT", g_strchomp(keep(g_strdup(child_out(download)), g_free)), scratch_path("root"));

	Child *probetop = child_start(in_root(ARGV("-f", "json", "--events", "readline%return retval:string",
	                                           "--stacks", "readline", "--", "/bin/bash", "--norc", "-i")),
	                              &(ChildOptions){.has_no_terminal = true});

	probetop_wait_until_tracing(probetop);
	child_send(probetop, "echo $BASH_VERSION\n");

	const json_t *report = probetop_finish(probetop);

	assert_matches(child_err(probetop), "^5\\.1\\.");
	event_with(report, "readline", "return", "\"echo $BASH_VERSION\"");
	assert_all_complete(report_stacks(report, "readline"), "reader_loop<main", 2);

	Child *listing = child_run(in_root(ARGV("-l", "no_such_function", "/bin/bash")),
	                           &(ChildOptions){.environment = ARGV("DEBUGINFOD_URLS=file:///absent")});

	assert_contains(child_err(listing), "which the portable build cannot load");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(it_is_small_and_names_its_build_and_its_libraries),
		TEST(the_console_works_in_an_empty_root),
		TEST(it_traces_a_program_under_musl),
		TEST(it_traces_the_bash_of_debian_11_and_says_that_it_cannot_download),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
