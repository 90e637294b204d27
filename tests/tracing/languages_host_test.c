/* Each kind of name leads to the right code. */
#include "tests/support/support.h"

#define COUNT(spec) "--count", spec
#define probetop_batch(...) probetop_run("-b", "-f", "json", __VA_ARGS__)

static void static_namesakes_are_counted_apart(UNUSED_STATE)
{
	Child *probetop = probetop_batch(COUNT("helper"), COUNT("in_header"), "--", fixture_path("names"));
	json_t *report = probetop_finish(probetop);
	int64_t total = 0;

	for (const char *const *file = ARGV("left.c", "right.c", "deep/left.c"); *file; file++) {
		const char *spec = textf("names:helper@%s%s", strcmp(*file, "left.c") == 0 ? "names/" : "", *file);

		assert_int_equal(number_at(find_by(array_at(report, "probes"), "spec", spec), "hits"),
		                 fixture_number(probetop, *file));
		total += fixture_number(probetop, *file);
	}
	assert_int_equal(report_hits(report, "in_header"), total);
}

static void each_version_of_a_symbol_is_counted_with_or_without_its_symbol_table(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("versions")),
			   *library = private_copy(fixture_path("libversions.so"));

	for (int stripped = 0; stripped < 2; stripped++) {
		Child *probetop = probetop_batch(COUNT("settle"), "--", program);
		json_t *report = probetop_finish(probetop);

		assert_int_equal(report_hits(report, "settle"), fixture_number(probetop, "settle"));
		assert_int_equal(report_hits(report, "settle@V1"), fixture_number(probetop, "settle@V1"));
		output_of("strip", library);
	}
}

static void overloads_templates_operators_and_lambdas(UNUSED_STATE)
{
	static const char *const names[][2] = {
		{"net::Panel::onToggle(bool)", "Panel::onToggle(bool)"},
		{"net::Panel::onToggle(char const*, int)", "Panel::onToggle(text)"},
		{"Switch::onToggle(bool)", "Switch::onToggle"},
		{"net::Panel::operator<<(int)", "operator<<"},
		{"twice<int>(int)", "twice<int>"},
		{"twice<double>(double)", "twice<double>"},
		{"(anonymous namespace)::hidden(long)", "hidden"},
	};

	for (const char *const *fixture = ARGV("panel", "panel-clang"); *fixture; fixture++) {
		Child *probetop = probetop_batch(
			COUNT("onToggle"), COUNT("operator<<"), COUNT("twice"), COUNT("hidden"), COUNT("~Panel"),
			COUNT(textf("operator()@panel.cc:%d", source_line("tests/fixtures/panel.cc", "auto lambda"))),
			COUNT(textf("operator()@panel.cc:%d", source_line("tests/fixtures/panel.cc", "twice(1.0)"))),
			"--", fixture_path(*fixture));
		json_t *report = probetop_finish(probetop), *probe;
		int64_t lambda_hits = 0;
		size_t index;

		for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
			assert_int_equal(report_hits(report, names[i][0]), fixture_number(probetop, names[i][1]));
		assert_int_equal(report_hits(report, "net::Panel::~Panel()"), 1);
		json_array_foreach (array_at(report, "probes"), index, probe)
			lambda_hits += strstr(text_at(probe, "name"), "operator()") ? number_at(probe, "hits") : 0;
		assert_int_equal(lambda_hits,
		                 fixture_number(probetop, "lambda") + fixture_number(probetop, "twice<double>"));
	}
}

static int64_t all_hits(const json_t *report)
{
	int64_t hits = 0;
	size_t index;
	json_t *probe;

	json_array_foreach (array_at(report, "probes"), index, probe)
		hits += number_at(probe, "hits");
	return hits;
}

static void rust_in_both_manglings(UNUSED_STATE)
{
	for (const char *const *fixture = ARGV("ledger", "ledger-v0"); *fixture; fixture++) {
		Child *probetop = probetop_batch(COUNT("Ledger::post"), COUNT("Ledger::audit"), COUNT("books::weigh"),
		                                 "--", fixture_path(*fixture));

		assert_int_equal(all_hits(probetop_finish(probetop)), fixture_number(probetop, "post") +
		                                                          fixture_number(probetop, "audit") +
		                                                          fixture_number(probetop, "weigh"));
	}
}

static void go_with_its_inlined_calls(UNUSED_STATE)
{
	Child *probetop =
		probetop_batch(COUNT("main.(*Gate).Pass"), COUNT("(*Gate).add"), COUNT("main.main.func1"),
	                   COUNT("main.weigh"), "--", fixture_path("tollgate"));
	json_t *report = probetop_finish(probetop);

	assert_int_equal(report_hits(report, "main.(*Gate).add"), fixture_number(probetop, "passes"));
	assert_int_equal(all_hits(report), 4 * fixture_number(probetop, "passes"));
}

static void stripped_go_keeps_its_names_and_lines(UNUSED_STATE)
{
	Child *probetop = probetop_batch("--stacks", "main.weigh", "--", fixture_path("tollgate-stripped"));
	json_t *stacks = array_at(probetop_finish(probetop), "probes.0.stacks");

	assert_int_equal(stacks_count(stacks, "main.(*Gate).Pass<main.main<runtime.main"),
	                 fixture_number(probetop, "passes"));
	assert_string_equal(text_at(stacks, "0.frames.1.file"), source_path("tests/fixtures/tollgate.go"));
	assert_int_equal(number_at(stacks, "0.frames.1.line"),
	                 source_line("tests/fixtures/tollgate.go", "// in Pass"));
}

static void foreign_files_are_listed_and_refused_with_the_reason(UNUSED_STATE)
{
	static const char *const targets[][2] = {{"i386-linux-gnu", "32-bit file for x86"},
	                                         {"armv7-linux-gnueabihf", "32-bit file for Arm"},
	                                         {"powerpc64-linux-gnu", "64-bit file for PowerPC"}};
	const char *source = scratch_write(
		"tiny.c", "int tally;\nvoid _start(void) {}\nint bump(short amount) { return tally += amount; }\n");

	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
		const char *app = scratch_path(targets[i][0]);

		output_of("clang", textf("--target=%s", targets[i][0]), "-g", "-nostdlib", "-static", "-fuse-ld=lld",
		          source, "-o", app);
		assert_matches(output_of(probetop_path(), "-l", "bump", app),
		               "tiny\\.c:3 +int bump\\(short amount\\)");
		Child *probetop = probetop_run("-b", "-d", "1", COUNT("bump"), app);

		assert_int_equal(child_wait(probetop), 1);
		assert_contains(child_err(probetop), targets[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(static_namesakes_are_counted_apart),
		TEST(each_version_of_a_symbol_is_counted_with_or_without_its_symbol_table),
		TEST(overloads_templates_operators_and_lambdas),
		TEST(rust_in_both_manglings),
		TEST(go_with_its_inlined_calls),
		TEST(stripped_go_keeps_its_names_and_lines),
		TEST(foreign_files_are_listed_and_refused_with_the_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
