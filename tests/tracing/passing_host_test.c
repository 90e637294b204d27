/* Arguments that C's calling convention would misplace. The expected values are the constants in the sources.
 */
#include "tests/support/passing.h"
#include "tests/support/support.h"

static const char *build(const char *source, const char *const *command)
{
	const char *program = scratch_path("program");
	command_output(argv_join(command, ARGV("-I", source_path("."), "-o", program,
	                                       source_path(textf("tests/fixtures/%s", source)))));
	return program;
}

static void the_debug_information_overrules_the_convention(UNUSED_STATE)
{
	assert_passing_read(fixture_path("passing"));
	assert_passing_read(fixture_path("passing-O0"));
}

static void classes_that_leave_their_passing_open_are_read(UNUSED_STATE)
{
	assert_classes_read(build("passing/classes.cc", ARGV("g++", "-std=gnu++20", "-O2", "-g")));
}

static void strings_that_clang_only_declares_are_read(UNUSED_STATE)
{
	assert_classes_read(build("passing/classes.cc", ARGV("clang++", "-std=gnu++17", "-O2", "-g")));
	assert_classes_read(
		build("passing/classes.cc", ARGV("clang++", "-std=gnu++17", "-O2", "-g", "-stdlib=libc++")));
}

static void a_condition_compares_the_strings_of_libcxx(UNUSED_STATE)
{
	const char *program = build(
		"passing/classes.cc", ARGV("clang++", "-std=gnu++17", "-g", "-stdlib=libc++", "-fstandalone-debug"));
	const char *text = "xxxxxxxxxxxxxxxxxxxxxxx";
	json_t *report =
		trace_events(program, ARGV(textf("texts text if copy == \"copy\" && text == \"%s\"", text)));
	assert_string_equal(events_of(report, "texts"), textf("text=\"%s\"", text));
}

static void fortran_passes_by_reference(UNUSED_STATE)
{
	for (const char *const *level = ARGV("-O0", "-O2"); *level; level++) {
		const char *program =
			build("passing/reference.f90", ARGV("gfortran", "-g", "-fno-ipa-cp", "-fno-inline", *level));
		assert_string_equal(
			events_of(trace_events(program, ARGV("tally_ count step total retval")), "tally_"),
			"count=11 step=12 total=13 -> 23");
	}
}

static void an_argument_of_an_unknown_convention_is_only_a_register(UNUSED_STATE)
{
	const char *program = build("passing/reference.f90", ARGV("gfortran", "-g1"));
	assert_string_equal(events_of(trace_events(program, ARGV("tally_ arg2:int")), "tally_"),
	                    "arg2:int=12 (only a register: the calling convention is not known)");
}

static void values_of_no_size_take_no_register_in_rust(UNUSED_STATE)
{
	json_t *report = trace_events(fixture_path("sizeless"), ARGV("sizeless::sizeless first last retval"));
	assert_string_equal(events_of(report, ""), "first=11 last=12 -> 23");
}

static void go_strings_and_structs_are_read_under_any_name_and_padding(UNUSED_STATE)
{
	int line = source_line("tests/fixtures/generics.go", "a line with the fields");
	json_t *report =
		trace_events(fixture_path("generics"),
	                 ARGV("main.generic* text named last retval", "main.stacked pair[1] gaps.c gaps.d last",
	                      textf("generics.go:%d pair[0] gaps.c", line)));
	assert_string_equal(events_of(report, "main.generic"),
	                    "text=\"plain\" named=\"named\" last=11 -> \"plain\"");
	assert_string_equal(events_of(report, "main.stacked"), "pair[1]=22 gaps.c=25 gaps.d=26 last=27");
	assert_string_equal(events_of(report, "generics.go:"), "pair[0]=21 gaps.c=25");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_debug_information_overrules_the_convention),
		TEST(classes_that_leave_their_passing_open_are_read),
		TEST(strings_that_clang_only_declares_are_read),
		TEST(a_condition_compares_the_strings_of_libcxx),
		TEST(fortran_passes_by_reference),
		TEST(an_argument_of_an_unknown_convention_is_only_a_register),
		TEST(values_of_no_size_take_no_register_in_rust),
		TEST(go_strings_and_structs_are_read_under_any_name_and_padding),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
