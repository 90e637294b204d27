/* What groups, histograms and spans add to a call, beside bpftrace doing the same; and a flood of keys. */
#include "tests/bench/workload.h"

#define CALLS 10000
#define ROUNDS 41
#define HISTOGRAM_ROW "^\\[.*?[\\])] +(\\d+) \\|"

static void compare(const char *what, const char *option, const char *spec, const char *script,
                    const char *peer_counts, double goal)
{
	Workload *plain = workload_start("timed", NULL);
	Workload *ours = workload_start("timed", NULL);
	Workload *theirs = workload_start("timed", NULL);

	workload_trace(ours, option, spec);
	workload_trace_with_peer(theirs, script);
	workloads_alternate(WORKLOADS(plain, ours, theirs), 'r', CALLS, ROUNDS);

	const json_t *report = probetop_stop(ours->tracer);
	double ratio = added_ns(ours, plain) / added_ns(theirs, plain);

	assert_int_equal(number_at(report, "probes.0.hits"), ours->done);
	assert_int_equal(json_integer_value(member_at(report, "probes.0.ungrouped_hits")), 0);
	assert_nothing_lost(report);
	assert_int_equal(peer_stop_and_sum(theirs, peer_counts), theirs->done);
	table_row("%s | %.0f | %.0f | %s | %s", what, added_ns(ours, plain), added_ns(theirs, plain),
	          added_ratio_text(ours, theirs, plain), goal_text(ratio, "", goal));
}

static void by_integer(UNUSED_STATE)
{
	compare("count by an integer", "--count", "request by key",
	        "uprobe:BINARY:request { @[arg0] = count(); }", "\\]: (\\d+)", 1.0);
}

static void by_string(UNUSED_STATE)
{
	compare("count by a string", "--count", "request by name",
	        "uprobe:BINARY:request { @[str(arg1)] = count(); }", "\\]: (\\d+)", 1.0);
}

static void histogram(UNUSED_STATE)
{
	compare("histogram of a value", "--hist", "request size", "uprobe:BINARY:request { @ = hist(arg2); }",
	        HISTOGRAM_ROW, 1.0);
}

/* It names a value, since it would otherwise read every parameter, the string too, for the slowest calls. */
static void span(UNUSED_STATE)
{
	compare("span paired by a value", "--latency", "request .. reply on key key",
	        "uprobe:BINARY:request { @start[arg0] = nsecs; }"
	        "uprobe:BINARY:reply { $start = @start[arg0];"
	        "  if ($start) { @ns = hist(nsecs - $start); delete(@start[arg0]); } }",
	        HISTOGRAM_ROW, 0.9);
}

/* Every other call has a key that no other has, and the rest share eight. */
static void a_million_keys(UNUSED_STATE)
{
	Workload *workload = workload_start("timed", NULL);
	double most_mb = 0;
	double most_map_mb = 0;

	workload_trace(workload, "--count", "request by key", "--history-memory", "64", "-i", "0.5");
	for (int round = 0; round < 20; round++) {
		workload_order(workload, 'k', 100000, 200000);
		workload_await(workload);
		most_mb = MAX(most_mb, resident_mb(child_pid(workload->tracer)));
		most_map_mb = MAX(most_map_mb, map_memory_mb(child_pid(workload->tracer)));
	}

	const json_t *probe = report_probe(probetop_stop(workload->tracer), "request");

	assert_int_equal(number_at(probe, "hits"), workload->done);
	for (int i = 0; i < 8; i++)
		assert_int_equal(number_at(probe, textf("groups.%d.hits", i)), workload->done / 16);
	table_begin("A million distinct keys beside eight heavy ones, which stay exact, as the total does",
	            FIGURE_HEADINGS);
	figure("Most resident memory, with a budget of 64 MiB", most_mb, "MB", 0);
	figure("Most kernel memory in BPF maps", most_map_mb, "MB", 0);
	figure("Groups at the end", (double)json_array_size(array_at(probe, "groups")), "", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(by_integer), TEST(by_string), TEST(histogram), TEST(span),
	                                   TEST(a_million_keys)};

	table_begin("Added time a call, with values",
	            textf("Measure | probetop, ns | %s, ns | Ratio | Goal", peer_version()));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
