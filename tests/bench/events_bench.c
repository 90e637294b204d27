/* The rate of events that is sustained, and what happens beyond it. */
#include "tests/bench/workload.h"

#define RATE 200000L
#define SECONDS 7
#define FLOOD_CALLS 2000000

/* A million events are more JSON than is worth parsing. Checks that each call is accounted for. */
static int64_t stop_and_count_lost(Workload *workload, const char *path)
{
	child_signal(workload->tracer, SIGINT);
	child_succeed(workload->tracer);
	const char *facts = output_of("sh", "-c",
	                              "echo kept $(grep -o '\"time_ns\"' \"$0\" | wc -l);"
	                              "grep -oE '\"(evicted_events|events)\": ?[0-9]+' \"$0\"",
	                              path);
	int64_t kept = g_ascii_strtoll(text_match(facts, "^kept (\\d+)"), NULL, 10);
	int64_t evicted = g_ascii_strtoll(text_match(facts, "^\"evicted_events\": ?(\\d+)") ?: "0", NULL, 10);
	int64_t lost = g_ascii_strtoll(text_match(facts, "^\"events\": ?(\\d+)"), NULL, 10);
	assert_int_equal(kept + evicted + lost, workload->done);
	return lost;
}

static void run_batch(const char *what, int threads, long calls, long rate)
{
	const char *path = scratch_path("report.json");
	Workload *workload = workload_start("timed", NULL);
	workload->threads = threads;
	workload_trace(workload, "--events", "target", "-o", path);
	double start = now_ms();
	workload_order(workload, 'c', calls, rate);
	workload_await(workload);
	double seconds = (now_ms() - start) / 1e3;
	double cpu = cpu_ms(child_pid(workload->tracer)) / 1e3 / seconds;
	table_row("%s | %.0f a second for %.1f s: %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
	          " lost, all counted; probetop at %.0f%% of a CPU | %s",
	          what, (double)workload->done / seconds, seconds, stop_and_count_lost(workload, path),
	          workload->done, cpu * 100, rate ? "200000, none lost" : "");
}

static void sustained(UNUSED_STATE)
{
	run_batch("Calls with an argument, result and duration, paced", 1, RATE * SECONDS, RATE);
}

static void flooded(UNUSED_STATE)
{
	run_batch("The same, as fast as two threads can", 2, FLOOD_CALLS, 0);
}

static void flooded_console(UNUSED_STATE)
{
	Workload *workload = workload_start("timed", NULL);
	workload->threads = 2;
	Pty *pty = pty_start(ARGV(probetop_path(), "-p", child_pid_text(workload->process), "--max-overhead", "0",
	                          "--events", "target"));
	WAIT_UNTIL((pty_drain_for(pty, 50), process_patched_bytes(child_pid(workload->process)) > 0));
	pty_send(pty, "4");
	workload_order(workload, 'c', 100 * FLOOD_CALLS, 0);
	pty_drain_for(pty, 6000);
	figure("Resident memory of the console after 6 s of that", resident_mb(pty_pid(pty)), "MB", 0);
	Samples keys = {0};
	for (int i = 0; i < 20; i++) {
		pty_send(pty, "?");
		samples_add(&keys, pty_wait_for(pty, "detach-all"));
		pty_drain_for(pty, 50);
		pty_send(pty, "\033");
		pty_drain_for(pty, 250);
	}
	figure("And 6 s later", resident_mb(pty_pid(pty)), "MB", 0);
	figure("A key answered meanwhile, median", median(&keys), "ms", 0);
	figure("A key answered meanwhile, slowest", samples_at(&keys, 1), "ms", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(sustained), TEST(flooded), TEST(flooded_console)};
	table_begin("Events", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
