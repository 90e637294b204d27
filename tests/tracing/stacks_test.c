/* Stacks of programs without frame pointers, against the paths that the fixtures are known to take. */
#include "tests/support/support.h"

static int64_t count_from_line(const json_t *stacks, const char *comment)
{
	int line = source_line("tests/fixtures/paths.c", comment);
	int64_t count = 0;
	for (size_t i = 0; i < json_array_size(stacks); i++)
		if (number_at(json_array_get(stacks, i), "frames.1.line") == line)
			count += number_at(json_array_get(stacks, i), "count");
	return count;
}

static void paths_are_counted_by_call_line_with_inlined_frames(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "50");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "leaf");
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	json_t *stacks = report_stacks(report, "leaf");
	assert_int_equal(stacks_count(stacks, "leaf<proc_often<main"), 150);
	assert_int_equal(stacks_count(stacks, "leaf<inlined_step<proc_seldom<main"), 50);
	assert_int_equal(stacks_count(stacks, "_start"), 200);
	assert_int_equal(stacks_count_complete(stacks), 200);
	assert_int_equal(count_from_line(stacks, "first call"), 50);
	assert_int_equal(count_from_line(stacks, "second call"), 50);
	assert_int_equal(count_from_line(stacks, "inlined call"), 50);
	json_t *inlined = find_by(stacks, "frames.1.function", "inlined_step");
	assert_true(flag_at(inlined, "frames.1.inlined"));
	assert_false(flag_at(inlined, "frames.2.inlined"));
	assert_nothing_lost(report);
}

static void each_probe_of_a_glob_has_its_own_stacks(UNUSED_STATE)
{
	json_t *report = probetop_json("--stacks", "proc_*", "--count", "leaf", "--", fixture_path("paths"), "9");
	assert_int_equal(json_array_size(array_at(report, "probes")), 3);
	assert_int_equal(stacks_count(report_stacks(report, "proc_often"), "proc_often<main"), 9);
	assert_int_equal(stacks_count(report_stacks(report, "proc_seldom"), "proc_seldom<main"), 9);
	assert_int_equal(json_array_size(member_at(report_probe(report, "leaf"), "stacks")), 0);
}

static void check_detours(const char *fixture)
{
	static const char *const chains[] = {
		"arrive<by_direct_call<main",
		"arrive<inner_inline<outer_inline<by_inlining<main",
		"arrive<by_direct_call<by_alloca<main",
		"arrive<by_direct_call<by_alloca<by_aligned_frame<main",
		"arrive<by_direct_call<by_large_frame<main",
		"recurse<recurse<by_recursion<main",
		"arrive<visit_object<dl_iterate_phdr<by_callback<main",
		"kill<by_signal<main",
		"kill<by_alternate_stack<main",
		"arrive<thread_body",
		"arrive<never_return<by_last_instruction<main",
	};
	json_t *stacks = probetop_stacks_across_signals("arrive", fixture_path(fixture), NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(chains); i++)
		if (stacks_count(stacks, chains[i]) != 1)
			fail_test("no one stack has %s:\n%s", chains[i], stacks_text(stacks));
	if (stacks_count_complete(stacks) != G_N_ELEMENTS(chains))
		fail_test("some are incomplete:\n%s", stacks_text(stacks));
}

static void awkward_frames_are_crossed_in_gcc_code(UNUSED_STATE)
{
	check_detours("detours");
}

static void awkward_frames_are_crossed_in_clang_code(UNUSED_STATE)
{
	check_detours("detours-clang");
}

static const char *unnamed(const char *function)
{
	const char *symbols = output_of("nm", textf("%s.full", fixture_path("detours-stripped")));
	return textf("detours-stripped+0x%s", text_match(symbols, textf("^0*(\\w+) . %s$", function)));
}

static void an_unnamed_function_is_shown_by_its_start(UNUSED_STATE)
{
	json_t *report = probetop_json("--stacks", "arrive", "--", fixture_path("detours-stripped"), "aligned");
	json_t *stacks = report_stacks(report, "arrive");
	assert_contains(stacks_text(stacks), textf("arrive<%s<by_alloca<%s<%s<", unnamed("by_direct_call"),
	                                           unnamed("by_aligned_frame"), unnamed("main")));
	assert_int_equal(stacks_count_complete(stacks), 1);
	assert_true(json_is_null(member_at(stacks, "0.frames.1.file")));
}

static void names_outlive_the_process_and_its_file(UNUSED_STATE)
{
	const char *binary = private_copy(fixture_path("paths"));
	Child *fixture = fixture_start(binary, "3");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "leaf");
	child_signal(probetop, SIGSTOP);
	fixture_finish(fixture);
	child_reap(fixture);
	output_of("rm", binary);
	child_signal(probetop, SIGCONT);
	assert_int_equal(stacks_count(report_stacks(probetop_finish(probetop), "leaf"), "leaf<proc_often<main"),
	                 9);
}

static void many_distinct_paths_are_kept_apart(UNUSED_STATE)
{
	json_t *report = probetop_json("--stacks", "tip", "--", fixture_path("branches"), "8");
	assert_int_equal(json_array_size(report_stacks(report, "tip")), 256);
	assert_int_equal(stacks_count_complete(report_stacks(report, "tip")), 256);
	assert_nothing_lost(report);
}

static void a_full_table_is_counted_as_loss(UNUSED_STATE)
{
	Child *fixture = fixture_start("branches", "9");
	Child *probetop =
		child_start(ARGV(probetop_path(), "-f", "json", "--stacks", "tip", "-p", child_pid_text(fixture)),
	                &(ChildOptions){.environment = ARGV("PROBETOP_TABLE_LIMIT=64")});
	probetop_wait_until_tracing(probetop);
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	int64_t calls = fixture_number(fixture, "tips");
	assert_int_equal(report_hits(report, "tip"), calls);
	assert_in_range(number_at(report, "lost.stacks"), 1, calls - 1);
	assert_int_equal(stacks_count(report_stacks(report, "tip"), "") + number_at(report, "lost.stacks"),
	                 calls);
}

static void folded_and_text_reports_carry_the_same_counts(UNUSED_STATE)
{
	Child *folded = probetop_run("-f", "folded", "--stacks", "leaf", "--", fixture_path("paths"), "20");
	child_succeed(folded);
	assert_matches(child_out(folded), "_start;.*;main;proc_often;leaf 60$");
	assert_matches(child_out(folded), "_start;.*;main;proc_seldom;inlined_step\\S*;leaf 20$");
	Child *text = probetop_run("--stacks", "leaf", "--", fixture_path("paths"), "20");
	child_succeed(text);
	assert_matches(child_out(text), "^ +60 +75.0%\\n +leaf .*\\n +proc_often ");
	assert_matches(child_out(text), "^ +20 +25.0%\\n +leaf .*\\n +inlined_step ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(paths_are_counted_by_call_line_with_inlined_frames),
		TEST(each_probe_of_a_glob_has_its_own_stacks),
		TEST(awkward_frames_are_crossed_in_gcc_code),
		TEST(awkward_frames_are_crossed_in_clang_code),
		TEST(an_unnamed_function_is_shown_by_its_start),
		TEST(names_outlive_the_process_and_its_file),
		TEST(many_distinct_paths_are_kept_apart),
		TEST(a_full_table_is_counted_as_loss),
		TEST(folded_and_text_reports_carry_the_same_counts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
