#include "tests/support/support.h"

/* A nap that is over before its thread has left the CPU is no wait. */
static void check_naps(const json_t *stacks, Child *fixture)
{
	int64_t naps = fixture_number(fixture, "naps");
	assert_in_range(stacks_count(stacks, "usleep<nap<main"), naps / 2, naps);
}

static void the_whole_machine_is_sampled_with_programs_that_come_and_go(UNUSED_STATE)
{
	Child *probetop = probetop_start("--profile=250", "--offcpu", "--threads");
	Child *fixture = child_run(ARGV(fixture_path("busy"), "200"), NULL);
	child_succeed(fixture);
	json_t *report = probetop_stop(probetop);
	assert_sampled(array_at(report, "profile"), "compute<render<start_thread", 250 * 400 / 1000);
	assert_sampled(array_at(report, "profile"), "compute<in_child<main", 250 * 200 / 1000);
	check_naps(array_at(report, "offcpu"), fixture);
	assert_non_null(find_by(array_at(report, "threads.list"), "name", "busy"));
	const json_t *wait = find_by(array_at(report, "offcpu"), "comm", "busy");
	assert_non_null(wait);
	assert_matches(text_at(wait, "process"), "^busy \\(\\d+\\)$");
	assert_int_equal(stacks_count(array_at(report, "profile"), "do_idle"), 0);
	assert_int_equal(stacks_count(array_at(report, "offcpu"), "schedule<smpboot_thread_fn"), 0);
	assert_int_equal(stacks_count(array_at(report, "offcpu"), "schedule_timeout<kcompactd"), 0);
}

static void a_binary_gets_only_the_stacks_that_pass_through_it(UNUSED_STATE)
{
	const char *traced = private_copy_as(fixture_path("busy"), "traced");
	Child *probetop = probetop_start("--offcpu", traced);
	Child *fixture = child_run(ARGV(traced, "1"), NULL);
	child_succeed(fixture);
	child_succeed(child_run(ARGV(fixture_path("busy"), "1"), NULL));
	const json_t *stacks = array_at(probetop_stop(probetop), "offcpu");
	size_t index;
	json_t *stack;
	check_naps(stacks, fixture);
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
