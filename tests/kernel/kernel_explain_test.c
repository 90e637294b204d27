/* Explained calls of the kernel's own, and the planted stalls on a disk whose delay is known. */
#include "tests/support/recipe.h"
#include "tests/support/stalls.h"
#include "tests/support/support.h"

static void four_planted_stalls_are_told_apart(UNUSED_STATE)
{
	output_of("sh", "-ec",
	          "modprobe -r null_blk; modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=40000000");
	assert_stalls_are_explained("/dev/nullb0");
	output_of("modprobe", "-r", "null_blk");
}

/* In the kernel's source, do_change_type() refuses a path that is no mount point, and is inlined. */
static void a_system_calls_einval_is_traced_to_a_kernel_function(UNUSED_STATE)
{
	const char *output = recipe_output("Find which kernel function refused a system call", 0);

	assert_matches(output, "^ +-22 EINVAL first came back from path_mount");
	assert_matches(output, "path_mount\\(.*\\) = -22 +<-- the error's origin$");
}

static void a_kernel_function_is_explained_with_those_beneath_it(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--explain", "k:hrtimer_nanosleep", "--calls", "k:do_nanosleep", "--", "sleep", "0.1");
	const json_t *call = member_at(report_probe(report, "hrtimer_nanosleep"), "explained.0");

	assert_string_equal(text_at(call, "calls.0.name"), "do_nanosleep");
	assert_string_equal(text_at(call, "blocked.0.waker.kind"), "timer");
	assert_in_range(
		number_at(call, "blocked.0.each.0.start_ns") + number_at(call, "blocked.0.each.0.duration_ns"),
		number_at(call, "time_ns") - number_at(call, "duration_ns") + 100000000, number_at(call, "time_ns"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(four_planted_stalls_are_told_apart),
		TEST(a_system_calls_einval_is_traced_to_a_kernel_function),
		TEST(a_kernel_function_is_explained_with_those_beneath_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
