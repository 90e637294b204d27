/* Kernel probes' stacks on the whole machine, in processes that are gone before the engine hears of them. */
#include "tests/support/support.h"

#define RUNS 10
#define ROUNDS 700

static void check_execs(const json_t *report)
{
	const json_t *stacks = report_stacks(report, "setup_arg_pages");
	size_t index;
	json_t *stack;
	assert_true(stacks_count(stacks, "load_elf_binary") >= RUNS);
	json_array_foreach (stacks, index, stack) {
		assert_contains(text_at(stack, "reason"), "inside execve");
		assert_true(
			flag_at(stack, textf("frames.%zu.kernel", json_array_size(array_at(stack, "frames")) - 1)));
	}
	/* Until its memory is replaced, the caller's stack is still there. */
	stacks = report_stacks(report, "begin_new_exec");
	assert_true(stacks_count(stacks, "child_start") >= RUNS);
}

static void short_lived_processes_have_all_of_their_stacks(UNUSED_STATE)
{
	Child *probetop = probetop_start("--stacks", "t:syscalls:sys_enter_getppid", "--stacks",
	                                 "k:setup_arg_pages", "--stacks", "k:begin_new_exec");
	child_succeed(child_run(ARGV(fixture_path("burst"), G_STRINGIFY(ROUNDS)), NULL));
	for (int run = 0; run < RUNS; run++)
		child_succeed(child_run(ARGV(fixture_path("burst"), "1"), NULL));
	json_t *report = probetop_stop(probetop);
	const json_t *stacks = report_stacks(report, "syscalls:sys_enter_getppid");
	assert_int_equal(stacks_count(stacks, "ask<left<main"), ROUNDS + RUNS);
	assert_int_equal(stacks_count(stacks, "ask<right<main"), 2 * (ROUNDS + RUNS));
	assert_int_equal(stacks_count_complete(stacks), stacks_count(stacks, ""));
	assert_nothing_lost(report);
	check_execs(report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(short_lived_processes_have_all_of_their_stacks)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
