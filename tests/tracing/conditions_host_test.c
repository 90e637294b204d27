#include "tests/fixtures/judged.h"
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

static void constants_globs_and_addresses_are_as_the_program_has_them(UNUSED_STATE)
{
	assert_int_equal(passes("arguments", "comm ~ \"arg*t?\" && (name !~ \"f*\" || colour == BLACK)"), 80);
	assert_int_equal(
		passes("arguments-bare", "arg0 == -EBADF || arg0 == SIGKILL || arg0 & O_CREAT && arg0 > 0"), 28);
	assert_int_equal(
		report_hits(probetop_json("--count", "judged_100 if box == &spare_box", "--", fixture_path("judged")),
	                "judged_100"),
		JUDGED_CALLS * 2 / 3);
}

static void an_ip_address_is_compared_with_its_text(UNUSED_STATE)
{
	json_t *report =
		probetop_json("--count", "judged_100 if box->four:ip == \"10.1.2.3\" && box->four:ip != \"3.2.1.10\"",
	                  "--count", "judged_101 if box->four:ip & \"255.0.0.0\" == \"10.0.0.0\"", "--count",
	                  "judged_102 if box->six:ip == \"fe80::1\" && box->six:ip != \"fe80::2\"", "--count",
	                  "judged_103 if box->mapped:ip == \"10.1.2.3\" && ((struct box *)box)->four[0] == 10",
	                  "--", fixture_path("judged"));

	for (int i = 100; i <= 103; i++)
		assert_int_equal(report_hits(report, textf("judged_%d", i)), JUDGED_CALLS * 2 / 3);
}

static void a_star_after_equals_is_literal_and_the_user_is_told(UNUSED_STATE)
{
	Child *probetop =
		probetop_run("-b", "--count", "sized if comm == \"arg*\"", "--", fixture_path("arguments"));
	child_succeed(probetop);
	assert_contains(child_out(probetop), "write comm ~ \"arg*\"");
	assert_int_equal(passes("arguments", "comm == \"arg*\""), 0);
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
		TEST(constants_globs_and_addresses_are_as_the_program_has_them),
		TEST(an_ip_address_is_compared_with_its_text),
		TEST(a_star_after_equals_is_literal_and_the_user_is_told),
		TEST(a_mistake_is_named_with_what_would_be_valid),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
