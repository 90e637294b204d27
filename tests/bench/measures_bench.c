/* What sampling and leak tracking cost the target. */
#include "tests/bench/workload.h"

#define SPIN_CALLS 30000000
#define SPIN_ROUNDS 101
#define SWITCHES 10000
#define SETTLING_US 2000000
#define WATCHING_US 10000000
#define ALLOCATIONS 10000
#define ROUNDS 9

static void sampling(UNUSED_STATE)
{
	Workload *plain = workload_start("timed", NULL);
	Workload *control = workload_start("timed", NULL);
	Workload *sampled = workload_start("timed", NULL);
	workload_trace(sampled, "--profile");
	workloads_alternate(WORKLOADS(plain, sampled, control), 's', SPIN_CALLS, SPIN_ROUNDS);
	Samples slowdown = {0}, noise = {0};
	for (int i = 0; i < SPIN_ROUNDS; i++) {
		samples_add(&slowdown, 100 * (sampled->nanoseconds.values[i] / plain->nanoseconds.values[i] - 1));
		samples_add(&noise, 100 * (control->nanoseconds.values[i] / plain->nanoseconds.values[i] - 1));
	}
	double seconds = median(&sampled->nanoseconds) * (double)sampled->done / 1e9;
	assert_true(stacks_count(array_at(probetop_stop(sampled->tracer), "profile"), "repeat") >
	            seconds * 99 / 2);
	figure("Slowdown of a busy thread sampled at 99 Hz", median(&slowdown), "%", 1);
	figure("The same figure for a second untraced copy", median(&noise), "%", 0);
}

static void switching(UNUSED_STATE)
{
	Workload *plain = workload_start("turns", NULL);
	Workload *followed = workload_start("turns", NULL);
	Workload *watched = workload_start("turns", NULL);
	Workload *sampled = workload_start("turns", NULL);
	workload_trace(followed, "--count", "never_called");
	workload_trace(watched, "--threads");
	workload_trace(sampled, "--threads", "--profile");
	workloads_alternate(WORKLOADS(plain, followed, watched, sampled), 'w', SWITCHES, SPIN_ROUNDS);
	assert_int_equal(json_array_size(array_at(probetop_stop(watched->tracer), "threads.list")), 2);
	assert_true(stacks_count(array_at(probetop_stop(sampled->tracer), "profile"), "respond") > 0);
	/* 100 ns is 1% of a CPU at 100,000 switches a second. */
	figure("Added to a switch between two threads of any target", added_ns(followed, plain), "ns", 0);
	figure("With `--threads`", added_ns(watched, plain), "ns", 0);
	figure("With `--threads --profile`", added_ns(sampled, plain), "ns", 100);
}

static void watching_threads(UNUSED_STATE)
{
	Child *probetop = probetop_start("-p", child_pid_text(fixture_start("crew")), "--threads");
	g_usleep(SETTLING_US);
	double began_ms = now_ms(), used_ms = cpu_ms(child_pid(probetop));
	g_usleep(WATCHING_US);
	double share = (cpu_ms(child_pid(probetop)) - used_ms) / (now_ms() - began_ms);
	assert_true(stacks_count(array_at(probetop_stop(probetop), "threads.sampled_stacks"), "nap") > 0);
	figure("probetop's share of a CPU with `--threads` on seven threads", 100 * share, "%", 0.5);
}

static void leak_tracking(UNUSED_STATE)
{
	const char *stack = peer_has_dwarf_stacks() ? "dw_ustack" : "ustack";
	Workload *plain = workload_start("timed", NULL);
	Workload *ours = workload_start("timed", NULL);
	Workload *theirs = workload_start("timed", NULL);
	Workload *emulated =
		workload_start("timed", ARGV("valgrind", "-q", "--leak-check=full", "--num-callers=20"));
	workload_trace(ours, "--leaks");
	workload_trace_with_peer(
		theirs, textf("uprobe:LIBC:malloc { @size[tid] = arg0; @from[tid] = %s; }"
	                  "uretprobe:LIBC:malloc { @live[retval] = (@size[tid], @from[tid]); @made = count(); }"
	                  "uprobe:LIBC:free { delete(@live[arg0]); }",
	                  stack));
	workloads_alternate(WORKLOADS(plain, ours, theirs, emulated), 'a', ALLOCATIONS, ROUNDS);
	json_t *report = probetop_stop(ours->tracer);
	/* The C library makes a few allocations of its own for each thread. */
	assert_in_range(number_at(report, "leaks.allocations"), ours->done, ours->done + 100);
	assert_nothing_lost(report);
	assert_in_range(peer_stop_and_sum(theirs, "^@made: (\\d+)"), theirs->done, theirs->done + 100);
	figure("Added to a malloc and its free by `--leaks`", added_ns(ours, plain), "ns", 0);
	figure(textf("By %s with `%s`", peer_version(), stack), added_ns(theirs, plain), "ns", 0);
	figure("By valgrind", added_ns(emulated, plain), "ns", 0);
	figure("probetop's as a share of bpftrace's", added_ns(ours, plain) / added_ns(theirs, plain), "", 0.5);

	plain->nanoseconds.count = emulated->nanoseconds.count = 0;
	workloads_alternate(WORKLOADS(plain, emulated), 's', SPIN_CALLS / 10, 3);
	figure("valgrind's slowdown of code that does not allocate",
	       median(&emulated->nanoseconds) / median(&plain->nanoseconds), "×", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(sampling), TEST(switching), TEST(watching_threads),
	                                   TEST(leak_tracking)};
	table_begin("Sampling and leak tracking", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
