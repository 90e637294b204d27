/* The arguments of tests/fixtures/passing.c and passing/classes.cc, as the newest compilers describe them. */
#include "tests/support/passing.h"
#include "tests/support/support.h"

static const char *build(const char *toolchain, const char *source, const char *const *flags)
{
	const char *program = scratch_path("program");
	const char *compiler = toolchain_command(toolchain, g_str_has_suffix(source, ".c") ? "cc" : "c++");
	command_output(argv_join(ARGV(compiler, "-g", "-I", source_path("."), "-o", program,
	                              source_path(textf("tests/fixtures/%s", source))),
	                         flags));
	return program;
}

static void conventions_are_overruled(UNUSED_STATE)
{
	assert_passing_read(build("gcc-newest", "passing.c", ARGV("-O2")));
	assert_passing_read(build("clang-newest", "passing.c", ARGV("-O2", "-fpatchable-function-entry=5")));
}

static void a_function_marked_nocall_is_read_where_it_is_described(UNUSED_STATE)
{
	const char *program = build("clang-newest", "passing/trimmed.c", ARGV("-O2"));

	assert_matches(output_of("readelf", "--debug-dump=info", program), "nocall");
	assert_matches(events_of(trace_events(program, ARGV("trimmed")), "trimmed"),
	               "^unused=\\?.* second=12 third=13 -> 25$");
}

static void constrained_copy_constructors_do_not_mislead(UNUSED_STATE)
{
	assert_classes_read(build("gcc-newest", "passing/classes.cc", ARGV("-std=gnu++20", "-O0")));
	assert_classes_read(build("gcc-newest", "passing/classes.cc", ARGV("-std=gnu++20", "-O2")));
}

static void libcxx_strings_are_read_defined_or_declared(UNUSED_STATE)
{
	const char *const *flags = ARGV("-std=gnu++20", "-O2", "-stdlib=libc++");
	assert_classes_read(build("clang-newest", "passing/classes.cc", flags));
	assert_classes_read(
		build("clang-newest", "passing/classes.cc", argv_join(flags, ARGV("-fstandalone-debug"))));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(conventions_are_overruled),
		TEST(a_function_marked_nocall_is_read_where_it_is_described),
		TEST(constrained_copy_constructors_do_not_mislead),
		TEST(libcxx_strings_are_read_defined_or_declared),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
