/* The recipe in docs/recipes.md that needs a kernel whose functions can be probed. */
#include "tests/support/recipe.h"
#include "tests/support/support.h"

static void the_reads_of_dd_are_timed_with_their_stacks(UNUSED_STATE)
{
	const char *output = recipe_output("Probe a kernel function", 0);
	const char *calls = text_match(output, "^ +(\\d+)(?: +\\S+s){7} +0 +vfs_read$");

	/* The loader reads too. */
	assert_non_null(calls);
	assert_in_range(g_ascii_strtoll(calls, NULL, 10), 50, 60);
	assert_matches(output, "vfs_read .*\\n +ksys_read ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(the_reads_of_dd_are_timed_with_their_stacks)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
