/* Files for another word size or processor are listed, and refused with the reason. */
#include "tests/support/support.h"

static void check_listed(const char *binary)
{
	json_t *points = array_at(probetop_json("-l", "tick", binary), "points");
	assert_contains(text_at(points, "0.file"), "bare.c");
	assert_int_equal(number_at(points, "0.line"), source_line("tests/fixtures/foreign/bare.c", "void tick"));
}

static void check_refused(Child *probetop, const char *reason)
{
	assert_int_equal(child_wait(probetop), 1);
	assert_matches(child_err(probetop), reason);
}

static void a_32_bit_process_is_listed_and_refused(UNUSED_STATE)
{
	const char *binary = private_copy_as(fixture_path("bare-i386"), "old");
	check_listed(binary);
	Child *fixture = fixture_start(binary);
	check_refused(probetop_run("-p", child_pid_text(fixture), "--stacks", "tick"), "32-bit");
	check_refused(probetop_run("--stacks", "tick", "--", binary), "32-bit");
	fixture_finish(fixture);
}

static void a_big_endian_file_is_listed_and_refused(UNUSED_STATE)
{
	const char *binary = private_copy_as(fixture_path("bare-powerpc"), "far");
	check_listed(binary);
	check_refused(probetop_run(binary, "--count", "tick"), "PowerPC");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_32_bit_process_is_listed_and_refused),
		TEST(a_big_endian_file_is_listed_and_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
