/* One program, built and packaged in each of the ways that programs come, must give the counts that it knows.
 */
#include "tests/support/support.h"

#include <unistd.h>

#define FOLDED "tests/fixtures/folded.c"

static const char *const FUNCTIONS[] = {"plain", "both",   "unrolled", "looping",   "polled",   "nested",
                                        "twice", "cloned", "split",    "with_cold", "recursive"};
static const char *const LINES[] = {"plain", "both", "unrolled", "body", "branch",
                                    "macro", "call", "pair",     "after"};

static const char *build(const char *command)
{
	GStrv words = keep(g_strsplit(command, " ", -1), (GDestroyNotify)g_strfreev);
	const char *const *rest = ARGV("-g", "-fomit-frame-pointer", "-Wl,--build-id", "-I", source_path("."),
	                               source_path(FOLDED), "-o", "app");

	child_succeed(child_run(argv_join((const char *const *)words, rest),
	                        &(ChildOptions){.directory = scratch_path(".")}));
	return scratch_path("app");
}

static const char *line_named(const char *name)
{
	return textf("folded.c:%d", source_line(FOLDED, textf("/* line:%s */", name)));
}

static void check_hits(const char *label, Child *probetop, const json_t *report, const char *probe,
                       const char *counter)
{
	if (report_hits(report, probe) != fixture_number(probetop, counter))
		fail_test("%s: %s has %ld hits, but ran %ld times", label, probe, (long)report_hits(report, probe),
		          (long)fixture_number(probetop, counter));
}

static void check_traced(const char *label, const char *app, const char *const *options)
{
	const char *const *argv =
		argv_join(ARGV(probetop_path(), "-b", "-f", "json", "--stacks", "plain"), options);

	for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++)
		argv = argv_join(argv, ARGV("--count", FUNCTIONS[i]));
	for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++)
		argv = argv_join(argv, ARGV("--count", line_named(LINES[i])));
	Child *probetop = child_run(argv_join(argv, ARGV("--", app)), NULL);
	json_t *report = probetop_finish(probetop);
	json_t *stacks = report_stacks(report, "plain");

	for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++)
		check_hits(label, probetop, report, FUNCTIONS[i], FUNCTIONS[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++)
		check_hits(label, probetop, report, line_named(LINES[i]), LINES[i]);
	if (stacks_count(stacks, "plain<nested<run_inlined<main") != 2 * fixture_number(probetop, "nested") ||
	    stacks_count_complete(stacks) != fixture_number(probetop, "plain"))
		fail_test("%s: the stacks are\n%s", label, stacks_text(stacks));
}

static void check_builds(const char *const *commands)
{
	for (; *commands; commands++)
		check_traced(*commands, build(*commands), ARGV("--no-follow"));
}

static void gcc_at_every_level(UNUSED_STATE)
{
	check_builds(ARGV("gcc -O0", "gcc -O1", "gcc -O2", "gcc -O3", "gcc -Os", "gcc -O2 -flto"));
}

static void clang_at_every_level(UNUSED_STATE)
{
	check_builds(ARGV("clang -O0", "clang -O1", "clang -O2", "clang -O3",
	                  "clang -O2 -flto -fuse-ld=lld -fno-unroll-loops"));
}

/* Here clang unrolls a loop and lets one instruction serve two of its lines. */
static void a_count_that_the_optimiser_spoilt_comes_with_a_warning(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--count", line_named("branch"), "--",
	                               build("clang -O2 -flto -fuse-ld=lld"));
	json_t *probe = report_probe(probetop_finish(probetop), line_named("branch"));

	assert_in_range(number_at(probe, "hits"), fixture_number(probetop, "branch") / 2,
	                fixture_number(probetop, "branch"));
	assert_contains(describe_json(probe), "The count can be off");
}

static void every_linker_and_layout(UNUSED_STATE)
{
	check_builds(ARGV("gcc -O2 -no-pie", "gcc -O2 -static", "gcc -O2 -static-pie", "gcc -O2 -fuse-ld=gold",
	                  "gcc -O2 -fuse-ld=lld",
	                  "gcc -O2 -fuse-ld=lld -no-pie -ffunction-sections -Wl,--gc-sections",
	                  "gcc -O2 -Wl,-z,noseparate-code"));
}

static void every_form_of_debug_information(UNUSED_STATE)
{
	check_builds(ARGV("gcc -O2 -gdwarf-4", "clang -O2 -gdwarf-4", "gcc -O2 -gdwarf64", "gcc -O2 -gz",
	                  "gcc -O2 -gz=zlib-gnu", "gcc -O2 -gsplit-dwarf", "gcc -O2 -gsplit-dwarf -gdwarf-4",
	                  "clang -O2 -gsplit-dwarf"));
}

static void the_fixture_has_the_clones_and_parts_that_it_is_there_for(UNUSED_STATE)
{
	const char *symbols = output_of("nm", build("gcc -O2"));

	assert_matches(symbols, " cloned\\.(isra|constprop)");
	assert_contains(symbols, " split.part.0");
	assert_contains(symbols, " with_cold.cold");
}

static void debug_information_names_functions_that_have_no_symbol(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--stacks", "cloned", "--count", "split", "--",
	                               build("gcc -O2 -Wl,--discard-all"));
	json_t *report = probetop_finish(probetop);

	assert_int_equal(stacks_count(report_stacks(report, "cloned"), "cloned<run_copied<main"),
	                 fixture_number(probetop, "cloned"));
	assert_contains(describe_json(report_probe(report, "split")), "some calls may count twice");
}

static void debug_files_that_share_a_dwz_file(UNUSED_STATE)
{
	const char *app = build("gcc -O2"), *debug = scratch_path("debug/app.debug"),
			   *twin = scratch_path("debug/twin.debug");

	output_of("objcopy", "--only-keep-debug", app, debug);
	output_of("cp", debug, twin);
	output_of("dwz", "-m", scratch_path("debug/shared.debug"), "-M", "shared.debug", debug, twin);
	output_of("strip", app);
	check_traced("dwz", app, ARGV("--debug-dir", scratch_path("debug")));
	assert_int_equal(unlink(scratch_path("debug/shared.debug")), 0);
	assert_contains(child_err(probetop_run("--debug-dir", scratch_path("debug"), "-l", "plain", app)),
	                "shared.debug holds part of the debug information");
}

static void a_missing_split_file_is_named(UNUSED_STATE)
{
	const char *app = build("gcc -O2 -gsplit-dwarf");

	assert_int_equal(unlink(scratch_path("app-folded.dwo")), 0);
	assert_contains(child_err(probetop_run("-l", "plain", app)),
	                "app-folded.dwo holds part of the debug information");
}

static void mini_debug_info_names_local_functions(UNUSED_STATE)
{
	const char *app = build("gcc -O2"), *mini = scratch_path("mini");

	output_of("objcopy", "--only-keep-debug", app, mini);
	output_of("strip", "--strip-debug", mini);
	output_of("xz", mini);
	output_of("objcopy", "--strip-all", textf("--add-section=.gnu_debugdata=%s.xz", mini), app);
	Child *probetop = probetop_run("-b", "-f", "json", "--stacks", "cloned", "--", app);

	assert_int_equal(
		stacks_count(report_stacks(probetop_finish(probetop), "cloned"), "cloned<run_copied<main"),
		fixture_number(probetop, "cloned"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(gcc_at_every_level),
		TEST(clang_at_every_level),
		TEST(a_count_that_the_optimiser_spoilt_comes_with_a_warning),
		TEST(every_linker_and_layout),
		TEST(every_form_of_debug_information),
		TEST(the_fixture_has_the_clones_and_parts_that_it_is_there_for),
		TEST(debug_information_names_functions_that_have_no_symbol),
		TEST(debug_files_that_share_a_dwz_file),
		TEST(a_missing_split_file_is_named),
		TEST(mini_debug_info_names_local_functions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
