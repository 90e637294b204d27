#include "engine/session/session.h"
#include "tests/bench/bench.h"

#include <sys/stat.h>

#define STACKS 50000
#define EVENTS 100000
#define FUNCTIONS 5000
#define DEPTH 20
#define ROUNDS 3

static GArray *generate_stacks(Store *store, guint count)
{
	GArray *stacks = g_array_new(FALSE, FALSE, sizeof(Stack));
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	const Frame *pool[FUNCTIONS];

	for (uint32_t i = 0; i < FUNCTIONS; i++) {
		g_autofree char *name = g_strdup_printf("storage::Table::scan_partition_%u(Cursor&)", i);

		pool[i] = store_frame(store, &(Frame){name, "server", "src/storage/table.cc", name, .line = i + 1});
	}
	for (guint i = 0; i < count; i++) {
		const Frame *frames[DEPTH];

		for (size_t j = 0; j < DEPTH; j++)
			frames[j] = pool[g_rand_int_range(random, 0, FUNCTIONS)];

		Stack stack = {store_path(store, &(Path){.depth = DEPTH, .frames = frames}),
		               .count = count / (i + 1)};

		g_array_append_val(stacks, stack);
	}
	return stacks;
}

static Timeline *generate_events(guint count)
{
	TimelineLog *log = timeline_log_new();

	for (guint i = 0; i < count; i++) {
		g_autofree char *arguments =
			g_strdup_printf("sql%c\"select * from t where id = %u\"%crows%c%u", 0, i, 0, 0, i % 100);

		timeline_log_append(log, &(Event){5000 * (uint64_t)i, 1200, 4121, 4122, 1, EVENT_RETURNED, 2,
		                                  .comm = "worker", "query", arguments, .result = "0"});
	}
	return timeline_log_close(log);
}

typedef struct {
	double save_ms;
	double open_ms;
	double megabytes;
} Costs;

static Costs measure(guint scale, int rounds)
{
	g_autoptr(Store) store = store_new();
	g_autoptr(Snapshot) results = snapshot_new(store);
	Probe probe = {.name = "query", .spec = "query", .stacks = generate_stacks(store, scale * STACKS)};
	const char *path = scratch_path("session.json");
	Samples saves = {0};
	Samples opens = {0};
	struct stat status;

	results->probes = g_array_append_val(probe_array_new(), probe);
	results->timeline = generate_events(scale * EVENTS);
	for (int round = 0; round < rounds; round++) {
		double start = now_ms();

		assert_true(session_save(results, NULL, path, NULL));
		samples_add(&saves, now_ms() - start);
		start = now_ms();

		g_autoptr(Session) session = session_read(path, NULL);

		samples_add(&opens, now_ms() - start);
		assert_non_null(session);
		assert_int_equal(g_array_index(session->results->probes, Probe, 0).stacks->len, scale * STACKS);
		assert_int_equal(timeline_length(session->results->timeline), scale * EVENTS);
	}
	assert_int_equal(stat(path, &status), 0);
	return (Costs){median(&saves), median(&opens), (double)status.st_size / 1e6};
}

static void sessions(UNUSED_STATE)
{
	Costs usual = measure(1, ROUNDS);
	Costs tenfold = measure(10, 1);

	table_begin("A session of 50,000 stacks, 20 frames deep, and 100,000 events", FIGURE_HEADINGS);
	figure("Size", usual.megabytes, "MB", 0);
	figure("Saving", usual.save_ms, "ms", 2000);
	figure("Opening", usual.open_ms, "ms", 2000);
	figure("Saving ten times as much", tenfold.save_ms / usual.save_ms, "times as long", 0);
	figure("Opening ten times as much", tenfold.open_ms / usual.open_ms, "times as long", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(sessions)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
