/* A program in which Go and C call each other. */
#include "tests/support/crossing.h"
#include "tests/support/support.h"

static void stacks_and_calls_cross_between_go_and_c(UNUSED_STATE)
{
	assert_crossings_traced(fixture_path("crossing"));
}

static void copies_of_stacks_cross_too(UNUSED_STATE)
{
	assert_crossings_traced_in_copies(fixture_path("crossing"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(stacks_and_calls_cross_between_go_and_c),
		TEST(copies_of_stacks_cross_too),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
