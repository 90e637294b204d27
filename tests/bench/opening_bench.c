/* How soon the opening screen is ranked, and what its sampling costs. */
#include "tests/bench/workload.h"
#include "tests/support/postgres.h"

#define ROUNDS 5
#define SPIN_CALLS 30000000
#define SPIN_ROUNDS 101
#define IDLE_MS 10000

static Pty *open_on(Child *target)
{
	child_allow_sampling();
	return pty_start(ARGV(probetop_path(), "-p", child_pid_text(target)));
}

/* The name is of a function that only the samples can bring on to the first screen. */
static void time_ranking(const char *what, Child *target, const char *name)
{
	Samples times = {0}, work = {0};
	for (int i = 0; i < ROUNDS; i++) {
		Pty *pty = open_on(target);
		samples_add(&times, pty_wait_for(pty, name));
		samples_add(&work, cpu_ms(pty_pid(pty)));
		pty_time_quit(pty);
	}
	figure(textf("The ranked screen, on %s", what), median(&times), "ms", 2000);
	figure("The CPU time of all its threads until then", median(&work), "ms", 0);
}

static void ranked_on_postgres(UNUSED_STATE)
{
	Postgres postgres = postgres_start();
	child_start(ARGV(postgres.pgbench, "-h", "127.0.0.1", "-p", postgres.port, "-U", "postgres", "-n", "-c",
	                 "2", "-T", "60", "postgres"),
	            NULL);
	time_ranking("PostgreSQL under pgbench", postgres.server, "PostgresMain");
}

static void ranked_on_node(UNUSED_STATE)
{
	Child *node =
		child_start(ARGV(private_copy("node"), "-e",
	                     "console.log('ready'); const text = JSON.stringify(process.versions);"
	                     "setInterval(() => { for (let i = 0; i < 1000; i++) JSON.parse(text); }, 5)"),
	                NULL);
	child_wait_for_out(node, "ready");
	time_ranking("a busy node", node, "uv_run");
}

static void slowdown_with_nothing_attached(UNUSED_STATE)
{
	Workload *plain = workload_start("timed", NULL);
	Workload *control = workload_start("timed", NULL);
	Workload *watched = workload_start("timed", NULL);
	Pty *pty = open_on(watched->process);
	pty_wait_for(pty, "blocked");
	Samples slowdown = {0}, noise = {0};
	for (int i = 0; i < SPIN_ROUNDS; i++) {
		workloads_alternate(WORKLOADS(plain, watched, control), 's', SPIN_CALLS, 1);
		pty_drain_for(pty, 1);
		samples_add(&slowdown, 100 * (watched->nanoseconds.values[i] / plain->nanoseconds.values[i] - 1));
		samples_add(&noise, 100 * (control->nanoseconds.values[i] / plain->nanoseconds.values[i] - 1));
	}
	pty_wait_for(pty, "samples");
	figure("Slowdown of a busy thread under the console, with nothing attached", median(&slowdown), "%", 1);
	figure("The same figure for a second untraced copy", median(&noise), "%", 0);
}

static void cost_on_an_idle_target(UNUSED_STATE)
{
	Pty *pty = open_on(redis_start().server);
	pty_wait_for(pty, "mostly in");
	pty_drain_for(pty, 4000);
	double before = cpu_ms(pty_pid(pty));
	pty_drain_for(pty, IDLE_MS);
	figure("probetop's CPU while it samples an idle redis", (cpu_ms(pty_pid(pty)) - before) / IDLE_MS * 100,
	       "%", 0.5);
}

static void keys_among_many_ranked_points(UNUSED_STATE)
{
	Workload *workload = workload_start(generate_program(100000), NULL);
	Pty *pty = open_on(workload->process);
	pty_wait_for(pty, "blocked");
	workloads_alternate(WORKLOADS(workload), 's', SPIN_CALLS, 10);
	pty_wait_for(pty, "samples");
	pty_drain_for(pty, 3000);
	Samples moving = {0}, sorting = {0};
	for (int i = 0; i < ROUNDS; i++) {
		for (const char *key = "jjGkg"; *key; key++)
			samples_add(&moving, pty_time_key(pty, textf("%c", *key)));
		/* By self, where, name, and CPU again. */
		for (const char *key = "oooo"; *key; key++)
			samples_add(&sorting, pty_time_key(pty, "o"));
	}
	figure("A movement key among 100,000 ranked points, slowest", samples_at(&moving, 1), "ms", 16);
	figure("Sorting them by another column, slowest", samples_at(&sorting, 1), "ms", 16);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(ranked_on_postgres),
		TEST(ranked_on_node),
		TEST(slowdown_with_nothing_attached),
		TEST(cost_on_an_idle_target),
		TEST(keys_among_many_ranked_points),
	};
	table_begin("The opening screen", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
