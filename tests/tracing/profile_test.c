#include "tests/support/support.h"

#include <inttypes.h>

#define HZ 250
#define EACH_MS 200
#define EACH_SAMPLES (HZ * EACH_MS / 1000)
#define NAP_NS 20000000

static const json_t *first_stack_with(const json_t *stacks, const char *chain)
{
	size_t index;
	json_t *stack;
	json_array_foreach (stacks, index, stack) {
		if (strstr(stack_text(stack), chain))
			return stack;
	}
	fail_test("no stack has %s:\n%s", chain, stacks_text(stacks));
}

static void check_samples(const json_t *stacks)
{
	assert_sampled(stacks, "compute<parse<main", EACH_SAMPLES);
	assert_sampled(stacks, "compute<render", 2 * EACH_SAMPLES);
	assert_sampled(stacks, "compute<in_child", EACH_SAMPLES);
	/* It runs only to exit. */
	assert_in_range(stacks_count(stacks, "stuck"), 0, 3);
	assert_true(flag_at(first_stack_with(stacks, "compute<render"), "complete"));

	const json_t *joined = first_stack_with(stacks, "vfs_read");
	assert_true(flag_at(joined, "frames.0.kernel"));
	assert_contains(stack_text(joined), "<read_zeros<main<");
}

static void check_waits(const json_t *stacks, Child *fixture)
{
	int64_t naps = fixture_number(fixture, "naps");
	int64_t napped_ns = fixture_number(fixture, "napped") * 1000;
	assert_in_range(stacks_sum(stacks, "nap<main", "sum_ns"), naps * NAP_NS / 2, napped_ns + 1000000);
	assert_true(stacks_count(stacks, "nap<main") >= naps / 2);
	assert_true(flag_at(first_stack_with(stacks, "nap<main"), "frames.0.kernel"));

	/* It blocked before tracing began. */
	int64_t stuck_ns = stacks_sum(stacks, "stuck", "sum_ns");
	int64_t elapsed_ns = fixture_number(fixture, "elapsed") * 1000;
	if (stuck_ns < elapsed_ns)
		fail_test("stuck waited %" PRId64 " ns of %" PRId64 ":\n%s", stuck_ns, elapsed_ns,
		          stacks_text(stacks));
	assert_true(flag_at(first_stack_with(stacks, "stuck"), "complete"));
}

static void running_and_blocked_time_are_found_in_threads_and_children(UNUSED_STATE)
{
	Child *fixture = fixture_start("busy", G_STRINGIFY(EACH_MS));
	Child *probetop = probetop_start("-p", child_pid_text(fixture), textf("--profile=%d", HZ), "--offcpu");
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	check_samples(array_at(report, "profile"));
	check_waits(array_at(report, "offcpu"), fixture);
	assert_nothing_lost(report);
}

static void samples_in_a_probes_trap_are_one_frame_on_the_probed_function(UNUSED_STATE)
{
	json_t *report = probetop_json("--profile=1000", "--count", "ask", "--max-overhead", "100", "--",
	                               fixture_path("burst"), g_getenv("TEST_GUEST") ? "5000" : "100000");
	const json_t *stacks = array_at(report, "profile");
	assert_true(stacks_count(stacks, "[probetop's cost]<ask") > 0);
	/*
	 * Elsewhere, the program's own mmap() and exit run functions such as uprobe_mmap(), which are no trap.
	 * Within getppid() or the scheduler, a program may be another test's.
	 */
	assert_string_equal(
		text_match(stacks_text(stacks), "^.*(?:bpf_prog_|uprobe|int3)(?:(?!getppid|schedule).)*<ask") ?: "",
		"");
	/* The program's own time in the kernel is not taken for it. */
	assert_matches(stacks_text(stacks), "sys.*<getppid<ask");
	assert_int_equal(stacks_count(stacks, "[probetop's cost]<getppid"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(running_and_blocked_time_are_found_in_threads_and_children),
		TEST(samples_in_a_probes_trap_are_one_frame_on_the_probed_function),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
