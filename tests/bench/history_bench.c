/* What a long run costs: an idle target after many stacks, a simulated day of new ones, and a step back. */
#include "engine/results/figures.h"
#include "engine/results/range.h"
#include "engine/results/recorder.h"
#include "engine/system/arrays.h"
#include "tests/bench/bench.h"
#include "tests/support/labyrinth.h"

#include <unistd.h>

#define IDLE_MS 10000
#define STEP_NS UINT64_C(2000000000)
#define STEPS_AN_HOUR 1800
#define HOURS 24
#define NEW_STACKS 1000
#define DEPTH 24
#define FUNCTIONS 256
#define BUDGET_MIB 64

static void idle_after_many_stacks(UNUSED_STATE)
{
	Child *labyrinth = fixture_start("labyrinth");
	const char *session = scratch_path("session");
	Pty *pty = pty_start(ARGV(probetop_path(), "-p", child_pid_text(labyrinth), "--stacks", "centre",
	                          "--max-overhead", "0", "--save", session));

	pty_wait_for(pty, "1 attached");
	for (int first = 0; first < 100000; first += 2000) {
		labyrinth_walk(labyrinth, first, 2000);
		pty_drain_for(pty, 100);
	}
	pty_drain_for(pty, 12000);

	double before = cpu_ms(pty_pid(pty));

	pty_drain_for(pty, IDLE_MS);
	figure("The console's CPU on an idle target, after 100,000 stacks",
	       (cpu_ms(pty_pid(pty)) - before) / IDLE_MS * 100, "%", 0.5);
	figure("Its resident memory", resident_mb(pty_pid(pty)), "MB", 0);
	pty_time_quit(pty);
	WAIT_UNTIL(g_file_test(session, G_FILE_TEST_EXISTS));
	assert_int_equal(json_array_size(report_stacks(parse_json(file_text(session)), "centre")), 100000);
}

typedef struct {
	Store *store;
	Recorder *recorder;
	const Frame *frames[FUNCTIONS];
	uint64_t steps;
	Snapshot *snapshot;
} Day;

/* Four frames near the innermost spell the number; the rest are the same for all. */
static const Path *path_numbered(const Day *day, uint64_t number)
{
	const Frame *frames[DEPTH];

	for (int i = 0; i < DEPTH; i++)
		frames[i] = day->frames[i >= 1 && i <= 4 ? number >> 8 * (i - 1) & 0xff : (uint64_t)i];
	return store_path(day->store, &(Path){.depth = DEPTH, .frames = frames});
}

/* As the engine does: an interval, and then a snapshot that replaces the last. */
static void refresh(Day *day)
{
	Probe probe = {.name = "serve", .spec = "serve", .stacks = stacks_new()};
	Draft draft = draft_new((TimeRange){day->steps * STEP_NS, (day->steps + 1) * STEP_NS});

	for (uint64_t i = 0; i < NEW_STACKS; i++)
		rows_add_count(draft.flows,
		               (RowKey){probe_owner(&probe), METRIC_STACK,
		                        .path = path_numbered(day, day->steps * NEW_STACKS + i)},
		               1);
	recorder_add(day->recorder, draft, (uint64_t)BUDGET_MIB << 20);
	day->steps++;
	snapshot_unref(day->snapshot);
	day->snapshot = snapshot_new(day->store);
	day->snapshot->history = g_ptr_array_ref(recorder_history(day->recorder));
	day->snapshot->probes = g_array_append_val(probe_array_new(), probe);
	figures_fill_probes(day->snapshot->probes, recorder_totals(day->recorder), day->snapshot->history);
}

static void assert_newest_are_kept_and_all_counted(const Day *day)
{
	uint64_t newest = 0;
	uint64_t all = 0;

	ARRAY_FOREACH (const Stack, stack, g_array_index(day->snapshot->probes, Probe, 0).stacks) {
		newest += stack->recent_count == 1 && stack->path->depth == DEPTH;
		all += stack->count;
	}
	assert_int_equal(newest, NEW_STACKS);
	assert_int_equal(all, day->steps * NEW_STACKS);
}

typedef struct {
	double mean_ms;
	double longest_ms;
	double most_mb;
} Hour;

static Hour run_an_hour(Day *day)
{
	Hour hour = {0};

	for (int step = 0; step < STEPS_AN_HOUR; step++) {
		double start = cpu_ms(getpid());

		refresh(day);

		double took = cpu_ms(getpid()) - start;

		hour.mean_ms += took / STEPS_AN_HOUR;
		hour.longest_ms = MAX(hour.longest_ms, took);
		hour.most_mb = MAX(hour.most_mb, resident_mb(getpid()));
	}
	assert_newest_are_kept_and_all_counted(day);
	return hour;
}

static double slowest_step_ms(const Snapshot *snapshot)
{
	double slowest = 0;

	for (guint i = 0; i < snapshot->history->len; i++) {
		double start = now_ms();
		g_autoptr(Snapshot) range =
			snapshot_range(snapshot, ((const Interval *)snapshot->history->pdata[i])->time);

		assert_int_equal(range->history->len, 1);
		slowest = MAX(slowest, now_ms() - start);
	}
	return slowest;
}

static void a_day_of_new_stacks(UNUSED_STATE)
{
	g_autoptr(Store) store = store_new();
	Day day = {store, .recorder = recorder_new(store, "bench")};
	double before_mb = resident_mb(getpid());
	Hour hours[HOURS];
	double most_mb = 0;

	for (uint32_t i = 0; i < FUNCTIONS; i++)
		day.frames[i] = store_frame(store, &(Frame){textf("handle_request_%u", i), "server", .line = i});
	for (int i = 0; i < HOURS; i++) {
		hours[i] = run_an_hour(&day);
		most_mb = MAX(most_mb, hours[i].most_mb - before_mb);
	}
	figure("With 1,000 new stacks every 2 s: a refresh in the second hour", hours[1].mean_ms, "ms", 0);
	figure("A refresh in the 24th hour", hours[HOURS - 1].mean_ms / hours[1].mean_ms, "times that", 1.25);
	figure("The longest refresh of that hour, which folds rare paths", hours[HOURS - 1].longest_ms, "ms", 0);
	figure("Most memory in the day, with a budget of 64 MiB", most_mb, "MB", (int)(BUDGET_MIB * 1.048576));
	figure("Most memory in the 24th hour", hours[HOURS - 1].most_mb / hours[1].most_mb, "times the second's",
	       1.1);
	figure("The slowest step to one of that day's intervals", slowest_step_ms(day.snapshot), "ms", 50);
	snapshot_unref(day.snapshot);
	recorder_free(day.recorder);
}

int main(void)
{
	/* The day comes first, since memory that the other has freed would hide what it takes. */
	const struct CMUnitTest tests[] = {TEST(a_day_of_new_stacks), TEST(idle_after_many_stacks)};

	/* The day takes minutes. */
	g_setenv("TEST_SLOWNESS", "4", FALSE);
	table_begin("History", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
