/* The basic tier on kernel functions, on the whole machine, and on a kernel that describes no types. */
#include "tests/support/basic.h"
#include "tests/support/planted.h"
#include "tests/support/support.h"

#define ROUNDS 5
#define HIDE_BTF "mount -t tmpfs none /sys/kernel/btf && exec \"$@\""

static const json_t *trace_reads(const char *option, const char *spec)
{
	Child *bystander = fixture_start("reader", "3"), *fixture = fixture_start("reader", G_STRINGIFY(ROUNDS));
	Child *probetop = probetop_start("-p", child_pid_text(fixture), option, spec);

	fixture_finish(bystander);
	fixture_finish(fixture);

	const json_t *report = probetop_finish(probetop);

	assert_nothing_lost(report);
	return report;
}

static void a_kernel_function_has_whole_stacks(UNUSED_STATE)
{
	const json_t *stacks = report_stacks(trace_reads("--stacks", "k:read_zero"), "read_zero");

	assert_all_complete(stacks, "read<read_zeros<main", ROUNDS);
	assert_int_equal(stacks_count(stacks, "vfs_read<ksys_read"), ROUNDS);
}

static void a_kernel_function_is_timed_by_its_values_and_hidden_callers_are_marked(UNUSED_STATE)
{
	const json_t *report = trace_reads(
		"--latency", "k:vfs_read by name=file->f_path.dentry->d_name.name:string,retval if count == 1234");
	const json_t *slowest = member_at(report, "probes.0.latency.slowest.0");

	assert_int_equal(
		number_at(group_with(report, "vfs_read", "{\"name\":\"zero\",\"retval\":1234}"), "latency.count"),
		ROUNDS);
	assert_int_equal(flag_at(slowest, "complete"), strstr(stack_text(slowest), "vfs_read<ksys_read") != NULL);
	assert_matches(stack_text(slowest), "^vfs_read<((?!elfcorehdr).)*read_zeros<main");
}

/* Before Linux 5.12 the workers are kernel threads, and so no part of the target. */
static void an_io_uring_worker_has_kernel_frames_only(UNUSED_STATE)
{
	Child *fixture = fixture_start("uring");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "k:read_iter_zero");

	fixture_finish(fixture);

	const json_t *report = probetop_finish(probetop);
	int64_t reads = fixture_number(fixture, "own_workers");

	assert_int_equal(report_hits(report, "read_iter_zero"), reads);
	if (reads > 0)
		assert_all_complete(report_stacks(report, "read_iter_zero"), "ret_from_fork", reads);
}

static void every_process_is_traced_and_no_types_are_needed(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("paths"));
	Child *probetop =
		child_start(ARGV("unshare", "-m", "sh", "-c", HIDE_BTF, "sh", probetop_path(), "-b", "-f", "json",
	                     "--stacks", "leaf", "--count", "k:vfs_read if arg2 == 1234", "--events",
	                     "t:sched:sched_process_exec", program),
	                NULL);

	probetop_wait_until_tracing(probetop);
	for (int run = 0; run < 2; run++)
		output_of(program, "10");
	fixture_finish(fixture_start("reader", G_STRINGIFY(ROUNDS)));

	const json_t *report = probetop_stop(probetop);

	assert_all_complete(report_stacks(report, "leaf"), "leaf<proc_often<main", 2 * 30);
	assert_int_equal(report_hits(report, "vfs_read"), ROUNDS);
	assert_int_equal(json_array_size(events_with(report, "sched_process_exec", "values.filename", program)),
	                 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_kernel_function_has_whole_stacks),
		TEST(a_kernel_function_is_timed_by_its_values_and_hidden_callers_are_marked),
		TEST(an_io_uring_worker_has_kernel_frames_only),
		TEST(every_process_is_traced_and_no_types_are_needed),
	};

	basic_tier_choose();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
