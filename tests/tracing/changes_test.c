/* The figures of a busy probe stay exact while probes change around it. */
#include "tests/support/support.h"

#include <poll.h>

#include "engine/engine.h"
#include "engine/system/arrays.h"

#define SPARES 6

static Snapshot *await(Engine *engine, Ticket ticket)
{
	for (;;) {
		Snapshot *snapshot = keep(engine_take_snapshot(engine), (GDestroyNotify)snapshot_unref);

		if (snapshot->requests_done >= ticket)
			return snapshot;
		poll(&(struct pollfd){.fd = engine_fd(engine), .events = POLLIN}, 1, -1);
	}
}

/* Each detached spare makes the link that it shares with `steady` be replaced. */
static void no_hit_is_missed_or_repeated_while_links_are_replaced(UNUSED_STATE)
{
	Child *fixture = fixture_start("hammer");
	Engine *engine = keep(engine_new(&(EngineOptions){0}, &(EngineSettings){.interval_ns = 50000000}),
	                      (GDestroyNotify)engine_free);

	engine_set_target(engine, &(TargetRequest){.kind = TARGET_PROCESS, .name = child_pid_text(fixture)});
	await(engine, engine_attach(engine, ARGV("steady", "spare_*"), MEASURE_LATENCY, 0));
	fixture_go(fixture);
	fixture_number(fixture, "hammering");
	for (int i = 0; i < SPARES; i++) {
		await(engine, engine_detach(engine, ARGV(textf("spare_%d", i)), MEASURE_COUNT));
		await(engine, i % 2 ? engine_detach(engine, ARGV("steady"), MEASURE_STACKS)
		                    : engine_attach(engine, ARGV("steady"), MEASURE_STACKS, 0));
	}
	fixture_finish(fixture);

	const Snapshot *snapshot = await(engine, engine_finish(engine));
	const Probe *steady = &g_array_index(snapshot->probes, Probe, 0);

	assert_int_equal(array_length(snapshot->probes), SPARES + 1);
	assert_string_equal(steady->name, "steady");
	assert_int_equal(steady->hits, fixture_number(fixture, "steady"));
	assert_int_equal(steady->latency->total.count, steady->hits);
	assert_int_equal(steady->latency->unfinished, 0);
}

static void the_hit_limit_waits_for_every_probe_and_for_the_last_return(UNUSED_STATE)
{
	Child *fixture = fixture_start("hammer");

	fixture_go(fixture);
	fixture_number(fixture, "hammering");

	json_t *report = probetop_json("-p", child_pid_text(fixture), "--max-hits", "25", "--latency", "steady",
	                               "--count", "spare_0");

	assert_int_equal(report_hits(report, "steady"), 25);
	assert_int_equal(number_at(report_probe(report, "steady"), "latency.count"), 25);
	assert_int_equal(report_hits(report, "spare_0"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(no_hit_is_missed_or_repeated_while_links_are_replaced),
		TEST(the_hit_limit_waits_for_every_probe_and_for_the_last_return),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
