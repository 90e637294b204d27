/* What explaining costs a fast call and the kernel's memory, and how well a record's parts add up. */
#include <math.h>

#include "tests/bench/workload.h"
#include "tests/support/stalls.h"

#define CALLS 10000
#define ROUNDS 31

static void fast_calls(UNUSED_STATE)
{
	Workload *plain = workload_start("timed", NULL);
	Workload *timed = workload_start("timed", NULL);
	Workload *explained = workload_start("timed", NULL);

	workload_trace(timed, "--latency", "target");
	workload_trace(explained, "--explain", "target");
	workloads_alternate(WORKLOADS(plain, timed, explained), 'c', CALLS, ROUNDS);

	const json_t *probe = report_probe(probetop_stop(explained->tracer), "target");

	assert_int_equal(number_at(probe, "latency.count"), explained->done);
	assert_int_equal(json_array_size(array_at(probe, "explained")), 10);
	figure("Added to a fast call by `--latency`", added_ns(timed, plain), "ns", 0);
	figure("By `--explain`", added_ns(explained, plain), "ns", 0);
	figure("The second as a multiple of the first", added_ns(explained, plain) / added_ns(timed, plain), "",
	       1.3);
}

/* A record's own running time is what its waits leave, so the thread's CPU clock stands in for that. */
static void parts(UNUSED_STATE)
{
	const char *const planted[][2] = {
		{"2000", "locked"}, {"4000", "busy"}, {"6000", "writing"}, {"8000", "crowded"}};
	Child *probetop =
		probetop_start("--explain", STALLS_SPEC, "--", fixture_path("stalls"), disk_path("journal"));
	const json_t *report = probetop_finish(probetop);

	for (size_t i = 0; i < G_N_ELEMENTS(planted); i++) {
		const json_t *call = explained_request(report, planted[i][0]);
		int64_t parts_ns = fixture_number(probetop, textf("%s_ran_ns", planted[i][1])) +
		                   number_at(call, "waiting_ns") + number_at(call, "blocked_ns");

		figure(textf("How far the parts are from the duration, for the %s call", planted[i][1]),
		       100 * fabs((double)parts_ns / (double)number_at(call, "duration_ns") - 1), "%", 2);
	}
}

static void many_threads(UNUSED_STATE)
{
	for (int naps = 5; naps <= 50; naps *= 10) {
		Child *throng = fixture_start("throng", "10000", textf("%d", naps));
		Child *probetop = probetop_start("-p", child_pid_text(throng), "--explain", "stay");

		fixture_go(throng);
		assert_int_equal(fixture_number(throng, "inside"), 10000);
		figure(textf("BPF maps with 10,000 threads inside, after %d waits each", naps),
		       map_memory_mb(child_pid(probetop)), "MB", 0);
		figure("probetop's resident memory then", resident_mb(child_pid(probetop)), "MB", 0);
		fixture_finish(throng);
		assert_int_equal(number_at(report_probe(probetop_finish(probetop), "stay"), "latency.count"), 10000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(fast_calls), TEST(parts), TEST(many_threads)};

	table_begin("Explained calls", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
