/* Functions whose every block the newest clang has made a fragment. */
#include "tests/support/splitting.h"
#include "tests/support/support.h"

static void every_block_may_have_a_section_of_its_own(UNUSED_STATE)
{
	assert_split_functions_timed(split_into_blocks(toolchain_command("clang-newest", "c++"), ARGV("-pie")));
}

static void blocks_may_be_at_fixed_addresses(UNUSED_STATE)
{
	assert_split_functions_timed(
		split_into_blocks(toolchain_command("clang-newest", "c++"), ARGV("-fno-pic", "-no-pie")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(every_block_may_have_a_section_of_its_own),
	                                   TEST(blocks_may_be_at_fixed_addresses)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
