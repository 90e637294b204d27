/* Arguments whose place depends on more than their types, on each processor. */
#include "tests/support/passing.h"
#include "tests/support/support.h"

static void locations_that_start_after_landing_pads_and_padding_are_found(UNUSED_STATE)
{
	assert_passing_read(fixture_path("passing-padded"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(locations_that_start_after_landing_pads_and_padding_are_found)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
