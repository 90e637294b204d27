/* Attaching and detaching many functions, timed at the engine's interface as the console sees it. */
#include "tests/bench/bench.h"

#include "engine/engine.h"

#include <poll.h>

#define ROUNDS 5
#define FUNCTIONS 1000

static Snapshot *await(Engine *engine, Ticket ticket)
{
	for (;;) {
		g_autoptr(Snapshot) snapshot = engine_take_snapshot(engine);
		if (snapshot->requests_done >= ticket)
			return g_steal_pointer(&snapshot);
		poll(&(struct pollfd){.fd = engine_fd(engine), .events = POLLIN}, 1, -1);
	}
}

static void time_request(Samples *times, Engine *engine, double start, Ticket ticket, unsigned attached)
{
	g_autoptr(Snapshot) snapshot = await(engine, ticket);
	samples_add(times, now_ms() - start);
	for (unsigned i = 0; i < snapshot->probes->len; i++)
		attached -= g_array_index(snapshot->probes, Probe, i).state == PROBE_ATTACHED;
	assert_int_equal(attached, 0);
}

static void a_thousand_functions(UNUSED_STATE)
{
	Child *target = fixture_start(generate_program(FUNCTIONS));
	const char *const *specs = ARGV("*_n0*");
	Samples first = {0}, again = {0}, muted = {0}, removed = {0};
	for (int round = 0; round < ROUNDS; round++) {
		Engine *engine = engine_new(&(EngineOptions){.browsing = true, .follow_children = true},
		                            &(EngineSettings){.interval_ns = 2000000000});
		TargetRequest request = {.kind = TARGET_PROCESS, .name = child_pid_text(target)};
		snapshot_unref(await(engine, engine_set_target(engine, &request)));
		/* As long as it takes a user to find what to attach. */
		g_usleep(G_USEC_PER_SEC);
		for (int turn = 0; turn < 2; turn++) {
			double start = now_ms();
			time_request(turn ? &again : &first, engine, start,
			             engine_attach(engine, specs, MEASURE_STACKS, 0), FUNCTIONS);
			start = now_ms();
			time_request(&muted, engine, start, engine_detach(engine, NULL, MEASURE_COUNT), 0);
			WAIT_UNTIL(process_patched_bytes(child_pid(target)) == 0);
			samples_add(&removed, now_ms() - start);
		}
		engine_free(engine);
	}
	figure("1,000 functions attached with stacks, as the first probes", median(&first), "ms", 100);
	figure("1,000 functions attached with stacks, later", median(&again), "ms", 100);
	figure("1,000 functions muted", median(&muted), "ms", 16);
	figure("Their breakpoints gone, in the background", median(&removed), "ms", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(a_thousand_functions)};
	table_begin("Attaching", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
