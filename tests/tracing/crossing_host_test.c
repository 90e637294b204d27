/* More of a program in which Go and C call each other. */
#include "tests/support/crossing.h"
#include "tests/support/support.h"

static void a_stripped_program_is_traced_as_well(UNUSED_STATE)
{
	assert_crossings_traced(fixture_path("crossing-stripped"));
	assert_crossings_traced_in_copies(fixture_path("crossing-stripped"));
}

static void a_stack_that_cannot_be_followed_says_so(UNUSED_STATE)
{
	assert_crossings_cut(fixture_path("crossing"));
}

static void samples_while_stacks_switch_are_right_or_incomplete(UNUSED_STATE)
{
	assert_crossings_sampled(fixture_path("crossing"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_stripped_program_is_traced_as_well),
		TEST(a_stack_that_cannot_be_followed_says_so),
		TEST(samples_while_stacks_switch_are_right_or_incomplete),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
