#include "tests/support/support.h"

static void the_whole_machine_is_sampled_with_programs_that_come_and_go(UNUSED_STATE)
{
	Child *probetop = probetop_start("--profile=250", "--offcpu");
	child_succeed(child_run(ARGV(fixture_path("busy"), "100"), NULL));
	json_t *report = probetop_stop(probetop);
	assert_true(stacks_count(array_at(report, "profile"), "compute<render<start_thread") > 0);
	assert_true(stacks_count(array_at(report, "profile"), "compute<in_child<main") > 0);
	assert_true(stacks_count(array_at(report, "offcpu"), "nap<main") > 0);
	assert_int_equal(stacks_count(array_at(report, "profile"), "do_idle"), 0);
	assert_int_equal(stacks_count(array_at(report, "offcpu"), "schedule<smpboot_thread_fn"), 0);
	assert_int_equal(stacks_count(array_at(report, "offcpu"), "schedule_timeout<kcompactd"), 0);
}

static void a_binary_gets_only_the_stacks_that_pass_through_it(UNUSED_STATE)
{
	const char *traced = private_copy_as(fixture_path("busy"), "traced");
	Child *probetop = probetop_start("--offcpu", traced);
	child_succeed(child_run(ARGV(traced, "1"), NULL));
	child_succeed(child_run(ARGV(fixture_path("busy"), "1"), NULL));
	const json_t *stacks = array_at(probetop_stop(probetop), "offcpu");
	size_t index;
	json_t *stack;
	assert_true(stacks_count(stacks, "nap<main") > 0);
	json_array_foreach (stacks, index, stack)
		assert_non_null(find_by(array_at(stack, "frames"), "module", "traced"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_whole_machine_is_sampled_with_programs_that_come_and_go),
		TEST(a_binary_gets_only_the_stacks_that_pass_through_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
