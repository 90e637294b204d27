/* Functions that a compiler or BOLT has split into fragments. */
#include "tests/support/splitting.h"
#include "tests/support/support.h"

static void every_block_may_have_a_section_of_its_own(UNUSED_STATE)
{
	assert_split_functions_timed(split_into_blocks("clang++", ARGV("-pie")));
}

/* Its switch tables hold whole addresses, so one function's looks like more of the one before. */
static void blocks_may_be_at_fixed_addresses_in_any_order(UNUSED_STATE)
{
	assert_split_functions_timed(split_into_blocks(
		"clang++", ARGV("-fno-pic", "-no-pie", "-ffunction-sections", "-funique-basic-block-section-names",
	                    "-fuse-ld=lld", "-Wl,--shuffle-sections=.text.*=7")));
}

/* lld leaves call-frame records that overlap, so only symbols show where the blocks are. */
static void the_linker_may_delete_jumps_between_blocks(UNUSED_STATE)
{
	assert_fragments_timed(split_into_blocks("clang++", ARGV("-fuse-ld=lld", "-Wl,--optimize-bb-jumps")),
	                       true);
}

static void clang_may_split_by_a_profile(UNUSED_STATE)
{
	assert_split_functions_timed(split_by_profile("clang++", "llvm-profdata"));
}

static void bolt_may_split_a_finished_program(UNUSED_STATE)
{
	assert_split_functions_timed(split_by_bolt());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_block_may_have_a_section_of_its_own),  TEST(blocks_may_be_at_fixed_addresses_in_any_order),
		TEST(the_linker_may_delete_jumps_between_blocks), TEST(clang_may_split_by_a_profile),
		TEST(bolt_may_split_a_finished_program),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
