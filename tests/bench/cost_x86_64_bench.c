/* What a probe adds to a call, beside bpftrace doing the same on another copy of the workload. */
#include "tests/bench/workload.h"

#define CALLS 10000
#define ROUNDS 31
#define FRAMES 16

typedef struct {
	const char *name;
	const char *option;
	const char *script;
	const char *peer_counts;
	double goals[2];
} Measure;

typedef struct {
	const char *fixture;
	const char *title;
} Build;

static const Build builds[] = {{"timed", "starts with `push`"}, {"timed-protected", "`-fcf-protection`"}};

static const char *stack_script(void)
{
	return textf("uprobe:BINARY:target { @[%s] = count(); }",
	             peer_has_dwarf_stacks() ? "dw_ustack" : "ustack");
}

static void check_report(Workload *workload, const char *name)
{
	json_t *report = probetop_stop(workload->tracer);
	json_t *probe = report_probe(report, name);
	assert_int_equal(number_at(probe, "hits"), workload->done);
	if (member_at(probe, "latency"))
		assert_int_equal(number_at(probe, "latency.count"), workload->done);
	if (member_at(probe, "stacks")) {
		assert_int_equal(stacks_count_complete(array_at(probe, "stacks")), workload->done);
		assert_int_equal(json_array_size(array_at(probe, "stacks.0.frames")), FRAMES);
	}
	assert_nothing_lost(report);
}

static void compare(Measure measure)
{
	for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
		Workload *plain = workload_start(builds[i].fixture, NULL);
		Workload *ours = workload_start(builds[i].fixture, NULL);
		Workload *theirs = workload_start(builds[i].fixture, NULL);
		/* The pushes of the eight oldest registers, and the start of endbr64. */
		assert_in_range(fixture_number(plain->process, "first_byte"), i ? 0xf3 : 0x50, i ? 0xf3 : 0x57);
		workload_trace(ours, measure.option, "target");
		workload_trace_with_peer(theirs, measure.script);
		workloads_alternate(WORKLOADS(plain, ours, theirs), 'c', CALLS, ROUNDS);
		check_report(ours, "target");
		assert_int_equal(peer_stop_and_sum(theirs, measure.peer_counts), theirs->done);
		double ratio = added_ns(ours, plain) / added_ns(theirs, plain);
		table_row("%s | %s | %.0f | %.0f | %s | %s", measure.name, builds[i].title, added_ns(ours, plain),
		          added_ns(theirs, plain), added_ratio_text(ours, theirs, plain),
		          goal_text(ratio, "", measure.goals[i]));
	}
}

static void count(UNUSED_STATE)
{
	compare(
		(Measure){"count", "--count", "uprobe:BINARY:target { @ = count(); }", "^@: (\\d+)", {1.2, 0.15}});
}

static void stacks(UNUSED_STATE)
{
	compare((Measure){peer_has_dwarf_stacks() ? "complete stacks, against `dw_ustack`"
	                                          : "complete stacks, against incomplete ones",
	                  "--stacks",
	                  stack_script(),
	                  "\\]: (\\d+)",
	                  {0.2, 0.2}});
}

static void latency(UNUSED_STATE)
{
	compare((Measure){"latency",
	                  "--latency",
	                  "uprobe:BINARY:target { @start[tid] = nsecs; }"
	                  "uretprobe:BINARY:target { $start = @start[tid];"
	                  "  if ($start) { @ns = hist(nsecs - $start); delete(@start[tid]); } }",
	                  "^\\[.*?[\\])] +(\\d+) \\|",
	                  {0.85, 0.3}});
}

static void footprint_row(const char *what, Samples *ours, Samples *theirs, double goal)
{
	double ratio = median(ours) / median(theirs);
	table_row("%s | %.1f | %.1f | %.2f | %s", what, median(ours), median(theirs), ratio,
	          goal_text(ratio, "", goal));
}

static void footprint(UNUSED_STATE)
{
	Samples start[2] = {0}, resident[2] = {0}, maps[2] = {0};
	for (int round = 0; round < 3; round++) {
		Workload *workloads[] = {workload_start("timed", NULL), workload_start("timed", NULL), NULL};
		workload_trace(workloads[0], "--stacks", "target");
		workload_trace_with_peer(workloads[1], stack_script());
		workloads_alternate(workloads, 'c', CALLS, 1);
		for (int i = 0; i < 2; i++) {
			samples_add(&start[i], workloads[i]->start_ms);
			samples_add(&resident[i], resident_mb(child_pid(workloads[i]->tracer)));
			samples_add(&maps[i], map_memory_mb(child_pid(workloads[i]->tracer)));
		}
		check_report(workloads[0], "target");
		assert_int_equal(peer_stop_and_sum(workloads[1], "\\]: (\\d+)"), workloads[1]->done);
	}
	table_begin("Starting with complete stacks",
	            textf("Figure | probetop | %s | Ratio | Goal", peer_version()));
	footprint_row("From start to tracing, ms", &start[0], &start[1], 0.2);
	footprint_row("Resident memory, MB", &resident[0], &resident[1], 0.25);
	footprint_row("Kernel memory in BPF maps, MB", &maps[0], &maps[1], 0);
}

static void map_memory(UNUSED_STATE)
{
	table_begin("Kernel memory by measure", FIGURE_HEADINGS);
	for (const char *const *option = ARGV("--count", "--stacks", "--latency", "--events"); *option;
	     option++) {
		Workload *workload = workload_start("timed", NULL);
		workload_trace(workload, *option, "target");
		workloads_alternate(WORKLOADS(workload), 'c', CALLS, 1);
		figure(textf("BPF maps with `%s` alone", *option), map_memory_mb(child_pid(workload->tracer)), "MB",
		       0);
		child_reap(workload->tracer);
	}
}

static void scaling(UNUSED_STATE)
{
	table_begin("Cost under load", "Added time a call, ns | 1 probe | 10,000 probes | 2 threads at once");
	const char *program = generate_program(9999);
	for (const char *const *option = ARGV("--count", "--stacks", "--latency"); *option; option++) {
		Workload *plain = workload_start(program, NULL);
		Workload *one = workload_start(program, NULL);
		Workload *many = workload_start(program, NULL);
		Workload *pair = workload_start(program, NULL);
		pair->threads = 2;
		workload_trace(one, *option, "target");
		workload_trace(many, *option, "target", "--count", "*_n0*");
		workload_trace(pair, *option, "target");
		workloads_alternate(WORKLOADS(plain, one, many, pair), 'c', 2 * CALLS, ROUNDS);
		check_report(one, "target");
		check_report(many, "target");
		check_report(pair, "target");
		table_row("%s | %.0f | %.0f | %.0f", *option + 2, added_ns(one, plain), added_ns(many, plain),
		          added_ns(pair, plain));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(count),     TEST(stacks),     TEST(latency),
	                                   TEST(footprint), TEST(map_memory), TEST(scaling)};
	table_begin("Added time a call",
	            textf("Measure | Function | probetop, ns | %s, ns | Ratio | Goal", peer_version()));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
