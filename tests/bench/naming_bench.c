/* From choosing a busy process to its first CPU samples, and to their names, at the engine's interface. */
#include "tests/bench/bench.h"

#include "engine/engine.h"
#include "engine/system/arrays.h"
#include "tests/support/postgres.h"

#include <poll.h>
#include <unistd.h>

#define ROUNDS 5
#define BUSY_SCRIPT "console.log('ready'); for (;;) JSON.parse(JSON.stringify({text: 'x'.repeat(99)}))"

static bool has_function(const GArray *stacks, const char *prefix)
{
	ARRAY_FOREACH (const Stack, stack, stacks) {
		for (uint32_t i = 0; i < stack->path->depth; i++)
			if (g_str_has_prefix(stack->path->frames[i]->function, prefix))
				return true;
	}
	return false;
}

static void await_function(Engine *engine, const char *prefix)
{
	for (;;) {
		g_autoptr(Snapshot) snapshot = engine_take_snapshot(engine);
		if (has_function(snapshot->profiles[PROFILE_CPU].stacks, prefix))
			return;
		poll(&(struct pollfd){.fd = engine_fd(engine), .events = POLLIN}, 1, -1);
	}
}

static void time_samples(const char *name, const Child *target, const char *function)
{
	Samples first = {0}, named = {0}, spent = {0};
	for (int round = 0; round < ROUNDS; round++) {
		double start = now_ms(), cpu_before = cpu_ms(getpid());
		Engine *engine =
			engine_new(&(EngineOptions){.browsing = true, .follow_children = true},
		               &(EngineSettings){.interval_ns = 2000000000, .history_bytes = UINT32_MAX});
		engine_set_target(engine, &(TargetRequest){.kind = TARGET_PROCESS, .name = child_pid_text(target)});
		engine_start_profile(engine, PROFILE_CPU, 0);
		await_function(engine, "");
		samples_add(&first, now_ms() - start);
		await_function(engine, function);
		samples_add(&named, now_ms() - start);
		samples_add(&spent, cpu_ms(getpid()) - cpu_before);
		engine_free(engine);
	}
	figure(textf("%s: first samples", name), median(&first), "ms", 2000);
	figure(textf("%s: with its functions' names", name), median(&named), "ms", 2000);
	figure(textf("%s: probetop's CPU time until then", name), median(&spent), "ms", 0);
}

static void node(UNUSED_STATE)
{
	if (!keep(g_find_program_in_path("node"), g_free))
		skip();
	Child *target = child_start(ARGV("node", "-e", BUSY_SCRIPT), NULL);
	child_wait_for_out(target, "ready");
	time_samples("node", target, "v8::internal::");
}

static void postgres(UNUSED_STATE)
{
	Postgres server = postgres_start();
	child_start(ARGV(server.pgbench, "-h", "127.0.0.1", "-p", server.port, "-U", "postgres", "-n", "-S", "-T",
	                 "60", "postgres"),
	            NULL);
	time_samples("PostgreSQL", server.server, "PostgresMain");
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(node), TEST(postgres)};
	table_begin("First samples", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
