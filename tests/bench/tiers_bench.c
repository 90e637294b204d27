/* What the basic tier adds to a call, and what it costs probetop itself, beside the full tier. */
#include "tests/bench/workload.h"

#define CALLS 2000
#define ROUNDS 31

static Workload *trace_in(const char *tier, const char *option)
{
	Workload *workload = workload_start("timed", NULL);

	g_setenv("PROBETOP_TIER", tier, TRUE);
	workload_trace(workload, option, "target");
	return workload;
}

static void the_cost_of_each_measure(UNUSED_STATE)
{
	static const char *const options[] = {"--count", "--stacks", "--latency", "--events"};

	table_begin("The basic tier", "Measure | Added to a call, ns | In the full tier, ns | Ratio | probetop's "
	                              "own CPU for a call, ns | Lost");
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		Workload *plain = workload_start("timed", NULL), *basic = trace_in("basic", options[i]),
				 *full = trace_in("full", options[i]);
		double before_ms = cpu_ms(child_pid(basic->tracer));

		workloads_alternate(WORKLOADS(plain, basic, full), 'c', CALLS, ROUNDS);
		/* Hits are handled a moment after they happen. */
		g_usleep(G_USEC_PER_SEC / 2);

		double own_ns = (cpu_ms(child_pid(basic->tracer)) - before_ms) * 1e6 / (double)basic->done;
		const json_t *report = probetop_stop(basic->tracer);
		int64_t lost_hits = number_at(report, "lost.hits");

		assert_int_equal(report_hits(report, "target") + lost_hits, basic->done);
		assert_int_equal(report_hits(probetop_stop(full->tracer), "target"), full->done);
		table_row("`%s` | %.0f | %.0f | %s | %.0f | %" G_GINT64_FORMAT " hits and %" G_GINT64_FORMAT
		          " stacks of %" G_GINT64_FORMAT,
		          options[i], added_ns(basic, plain), added_ns(full, plain),
		          added_ratio_text(basic, full, plain), own_ns, lost_hits, number_at(report, "lost.stacks"),
		          basic->done);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(the_cost_of_each_measure)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
