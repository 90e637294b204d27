/* Stacks through code that no compiler described, and stacks that are too deep. */
#include "tests/support/support.h"

static json_t *stacks_of(const char *spec, const char *name, const char *way)
{
	return report_stacks(probetop_json("--stacks", spec, "--", fixture_path("foundations"), way), name);
}

static void assembly_without_call_frame_information_is_crossed(UNUSED_STATE)
{
	json_t *stacks = stacks_of("arrive", "arrive", "assembly");
	assert_contains(stacks_text(stacks), "arrive<bare_aligned<bare_frame<main<");
	assert_int_equal(stacks_count_complete(stacks), 1);
}

static void a_fault_in_the_vdso_is_followed_to_its_caller(UNUSED_STATE)
{
	json_t *stacks = stacks_of("arrive", "arrive", "vdso");
	assert_matches(stacks_text(stacks), "arrive<on_fault<.*clock_gettime<through_vdso<main<");
	assert_contains(describe_json(stacks), "vdso");
	assert_int_equal(stacks_count_complete(stacks), 1);
}

static void constructors_and_lazy_binding_lead_through_the_loader(UNUSED_STATE)
{
	json_t *stacks = stacks_of("libfoundations:touch", "touch", "loader");
	assert_int_equal(stacks_count(stacks, "touch<construct"), 1);
	assert_matches(stacks_text(stacks), "touch<(choose|bound_late)[^<]*<.*<main<");
	assert_int_equal(stacks_count_complete(stacks), 2);
}

static void a_deep_stack_is_whole_and_a_deeper_one_is_marked(UNUSED_STATE)
{
	json_t *stacks = stacks_of("arrive", "arrive", "250");
	assert_matches(stacks_text(stacks), "arrive(<descend){250}<main<");
	assert_int_equal(stacks_count_complete(stacks), 1);

	stacks = stacks_of("arrive", "arrive", "5000");
	assert_matches(stacks_text(stacks), "arrive(<descend){255}");
	assert_int_equal(stacks_count(stacks, ""), 1);
	assert_int_equal(stacks_count_complete(stacks), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(assembly_without_call_frame_information_is_crossed),
		TEST(a_fault_in_the_vdso_is_followed_to_its_caller),
		TEST(constructors_and_lazy_binding_lead_through_the_loader),
		TEST(a_deep_stack_is_whole_and_a_deeper_one_is_marked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
