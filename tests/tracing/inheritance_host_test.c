/* A launched command starts as it would have without probetop. */
#include "tests/support/support.h"

/* What the fixture prints, which must be the same with and without probetop between it and `starter`. */
static const char *inherited_through(const char *const *starter)
{
	const char *const *fixture = ARGV(fixture_path("inherited"));
	const char *const *probetop = ARGV(probetop_path(), "-o", "/dev/null", "--count", "main", "--");
	const char *untraced = command_output(argv_join(starter, fixture));

	assert_string_equal(command_output(argv_join(starter, argv_join(probetop, fixture))), untraced);
	return untraced;
}

static void ignored_and_blocked_signals_stay_so(UNUSED_STATE)
{
	const char *given = inherited_through(
		ARGV("env", "--default-signal", "--ignore-signal=HUP,PIPE,CHLD,XFSZ", "--block-signal=USR1,TERM"));

	assert_matches(given, "^SigIgn:.*1011001$");
	assert_matches(given, "^SigBlk:\t0+4200$");
}

static void what_probetop_ignores_and_blocks_is_not_passed_on(UNUSED_STATE)
{
	const char *given = inherited_through(ARGV("env", "--default-signal"));

	assert_matches(given, "^SigIgn:.*0000000$");
	assert_matches(given, "^SigBlk:\t0+$");
}

static void limits_descriptors_umask_and_environment_are_the_callers(UNUSED_STATE)
{
	const char *given = inherited_through(ARGV(
		"sh", "-c", "ulimit -Sn 77; ulimit -Sl 32; umask 027; LINES=3 exec \"$@\" <&- 7</dev/null", "sh"));

	assert_matches(given, "\\Adescriptor 1\ndescriptor 2\ndescriptor 7\nUmask:\t0027$");
	assert_matches(given, "^Max open files +77 ");
	assert_matches(given, "^LINES=3$");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(ignored_and_blocked_signals_stay_so),
		TEST(what_probetop_ignores_and_blocks_is_not_passed_on),
		TEST(limits_descriptors_umask_and_environment_are_the_callers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
