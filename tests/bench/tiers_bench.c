/* What the basic tier adds to a call, and what it costs probetop itself, beside the full tier. */
#include "tests/bench/workload.h"

#define CALLS 2000
#define ROUNDS 31

static Workload *trace_in(const char *tier, const char *const *arguments)
{
	Workload *workload = workload_start("timed", NULL);

	g_setenv("PROBETOP_TIER", tier, TRUE);
	workload_trace_argv(workload, arguments);
	return workload;
}

/* Runs the rounds, and gives the basic tier's own CPU time for a call, in nanoseconds. */
static double alternate(Workload *plain, Workload *basic, Workload *full, char work)
{
	double before_ms = cpu_ms(child_pid(basic->tracer));

	workloads_alternate(WORKLOADS(plain, basic, full), work, CALLS, ROUNDS);
	/* Hits are handled a moment after they happen. */
	g_usleep(G_USEC_PER_SEC / 2);
	return (cpu_ms(child_pid(basic->tracer)) - before_ms) * 1e6 / (double)basic->done;
}

static void print_row(const char *option, Workload *plain, Workload *basic, Workload *full, double own_ns,
                      const json_t *report)
{
	table_row("`%s` | %.0f | %.0f | %s | %.0f | %" G_GINT64_FORMAT " hits and %" G_GINT64_FORMAT
	          " stacks of %" G_GINT64_FORMAT,
	          option, added_ns(basic, plain), added_ns(full, plain), added_ratio_text(basic, full, plain),
	          own_ns, number_at(report, "lost.hits"), number_at(report, "lost.stacks"), basic->done);
}

static void the_cost_of_each_measure(UNUSED_STATE)
{
	static const char *const options[] = {"--count", "--stacks", "--latency", "--events"};

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		Workload *plain = workload_start("timed", NULL),
				 *basic = trace_in("basic", ARGV(options[i], "target")),
				 *full = trace_in("full", ARGV(options[i], "target"));
		double own_ns = alternate(plain, basic, full, 'c');
		const json_t *report = probetop_stop(basic->tracer);

		assert_int_equal(report_hits(report, "target") + number_at(report, "lost.hits"), basic->done);
		assert_int_equal(report_hits(probetop_stop(full->tracer), "target"), full->done);
		print_row(options[i], plain, basic, full, own_ns, report);
	}
}

/* Here a call is a malloc and its free. */
static void the_cost_of_leaks(UNUSED_STATE)
{
	Workload *plain = workload_start("timed", NULL), *basic = trace_in("basic", ARGV("--leaks")),
			 *full = trace_in("full", ARGV("--leaks"));
	double own_ns = alternate(plain, basic, full, 'a');
	const json_t *report = probetop_stop(basic->tracer);

	assert_true(number_at(report, "leaks.allocations") + number_at(report, "lost.hits") >= basic->done);
	assert_nothing_lost(probetop_stop(full->tracer));
	print_row("--leaks", plain, basic, full, own_ns, report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(the_cost_of_each_measure), TEST(the_cost_of_leaks)};

	table_begin("The basic tier", "Measure | Added to a call, ns | In the full tier, ns | Ratio | probetop's "
	                              "own CPU for a call, ns | Lost");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
