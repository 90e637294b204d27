#include "tests/support/support.h"

static int64_t passes(const char *fixture, const char *condition)
{
	return report_hits(probetop_json("--count", textf("sized if %s", condition), "--", fixture_path(fixture)),
	                   "sized");
}

/* `size` runs from -10 to 89. Every fourth call has the name "fourth", and every tenth is BLACK. */
static void conditions_select_calls(UNUSED_STATE)
{
	assert_int_equal(passes("arguments", "size < 0"), 10);
	assert_int_equal(passes("arguments", "size >= -2 && size <= 2"), 5);
	assert_int_equal(passes("arguments", "name == \"fourth\""), 25);
	assert_int_equal(passes("arguments", "colour == BLACK && name != \"fourth\""), 5);
	assert_int_equal(passes("arguments", "retval > 190 && name != NULL"), 7);
	assert_int_equal(passes("arguments", "comm == \"arguments\" && pid > 0"), 100);
	assert_int_equal(passes("arguments-bare", "arg0 < 0"), 10);
}

static const char *complaint(const char *fixture, const char *spec)
{
	Child *probetop = probetop_run("-b", "--events", spec, "--", fixture_path(fixture));
	assert_int_not_equal(child_wait(probetop), 0);
	return child_err(probetop);
}

static void a_mistake_is_named_with_what_would_be_valid(UNUSED_STATE)
{
	assert_matches(complaint("arguments", "sized sise"), "'sise'.*size, name, colour, retval");
	assert_matches(complaint("arguments", "serve request->lenght"), "'lenght'.*length, ready, level");
	assert_matches(complaint("arguments", "sized if colour == BLUE"), "'BLUE'.*RED, GREEN, BLACK");
	assert_contains(complaint("arguments", "after_floats if x > 1"), "vector register");
	assert_contains(complaint("arguments", "widths if big > -1"), "unsigned");
	assert_contains(complaint("arguments", "long_string retval"), "returns nothing");
	assert_matches(complaint("arguments-bare", "sized size"), "arg0.*debug information");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(conditions_select_calls),
		TEST(a_mistake_is_named_with_what_would_be_valid),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
