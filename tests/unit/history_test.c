/* Rows over time: what the recorder keeps, and the laws that ranges obey. */
#include "engine/results/figures.h"
#include "engine/results/range.h"
#include "engine/results/recorder.h"
#include "engine/system/arrays.h"
#include "tests/support/support.h"

#define STEP_NS UINT64_C(2000000000)
#define START_NS (5 * STEP_NS)
#define AMPLE_BYTES (UINT64_C(1) << 30)

typedef struct {
	Store *store;
	Recorder *recorder;
	uint64_t now_ns;
	Owner serve;
} Run;

static Run start_run(void)
{
	Store *store = keep(store_new(), (GDestroyNotify)store_unref);

	return (Run){store, keep(recorder_new(store, "web1"), (GDestroyNotify)recorder_free), START_NS,
	             g_quark_from_static_string("serve")};
}

/* Its one frame is on the line of that number. */
static const Path *path_numbered(const Run *run, uint32_t number)
{
	const Frame *frame = store_frame(run->store, &(Frame){"serve", "server", .line = number});

	return store_path(run->store, &(Path){.depth = 1, .frames = &frame});
}

static Draft next_draft(Run *run)
{
	run->now_ns += STEP_NS;
	return draft_new((TimeRange){run->now_ns - STEP_NS, run->now_ns});
}

static void add_hits(const Run *run, Draft *draft, uint32_t path, int64_t count)
{
	rows_add_count(draft->flows, (RowKey){.owner = run->serve, .metric = METRIC_HITS}, count);
	rows_add_count(draft->flows, (RowKey){run->serve, METRIC_STACK, .path = path_numbered(run, path)}, count);
}

static void add_call(const Run *run, Draft *draft, int64_t ns)
{
	Event event = {draft->time.from_ns, ns, .kind = EVENT_RETURNED, .arguments = ""};

	rows_add(draft->flows, (RowKey){.owner = run->serve, .metric = METRIC_DURATION}, (Cell){1, ns, ns, ns});
	rows_add(draft->flows, (RowKey){run->serve, METRIC_BUCKET, .item = ns}, (Cell){.count = 1, .max = ns});
	slow_calls_add(draft->slowest, &(SlowCall){event, path_numbered(run, 0), .owner = run->serve});
}

static void set_leak(const Run *run, Draft *draft, uint32_t path, int64_t blocks, int64_t age_ns)
{
	rows_add(draft->gauges,
	         (RowKey){profile_owner(PROFILE_LEAKS), METRIC_STACK, .path = path_numbered(run, path)},
	         (Cell){blocks, 8 * blocks, .max = age_ns});
}

static const Snapshot *publish(const Run *run)
{
	Snapshot *snapshot = keep(snapshot_new(run->store), (GDestroyNotify)snapshot_unref);
	Probe probe = {.name = "serve", .spec = "serve", .stacks = stacks_new(), .latency = g_new0(Latency, 1)};

	snapshot->probes = g_array_append_val(probe_array_new(), probe);
	snapshot->profiles[PROFILE_LEAKS].stacks = stacks_new();
	snapshot->history = g_ptr_array_ref(recorder_history(run->recorder));
	snapshot->started_ns = START_NS;
	snapshot->elapsed_ns = run->now_ns - START_NS;
	figures_fill_probes(snapshot->probes, recorder_totals(run->recorder), snapshot->history);
	figures_fill_run(snapshot, recorder_totals(run->recorder));
	return snapshot;
}

static const Snapshot *steps(const Snapshot *whole, uint64_t from, uint64_t to)
{
	Snapshot *part = snapshot_range(whole, (TimeRange){START_NS + from * STEP_NS, START_NS + to * STEP_NS});

	assert_non_null(part);
	return keep(part, (GDestroyNotify)snapshot_unref);
}

static const Probe *probe_of(const Snapshot *snapshot)
{
	return &g_array_index(snapshot->probes, Probe, 0);
}

/* Zeros if there is none. The path that stands for rare ones has no line. */
static Stack stack_numbered(const GArray *stacks, uint32_t number)
{
	ARRAY_FOREACH (const Stack, stack, stacks)
		if (stack->path->frames[0]->line == number)
			return *stack;
	return (Stack){0};
}

static void assert_in_order(const GArray *stacks)
{
	for (guint i = 1; i < stacks->len; i++)
		assert_true(stack_compare(&g_array_index(stacks, Stack, i - 1), &g_array_index(stacks, Stack, i)) <
		            0);
}

#define PATHS 40
#define STEPS 700

static void totals_are_the_sum_and_so_is_a_range_with_the_rest(UNUSED_STATE)
{
	Run run = start_run();
	GRand *random = keep(g_rand_new_with_seed(1), (GDestroyNotify)g_rand_free);
	uint64_t counts[PATHS + 1] = {0};
	uint64_t hits = 0;

	for (int step = 1; step <= STEPS; step++) {
		Draft draft = next_draft(&run);

		for (int i = g_rand_int_range(random, 0, 6); i > 0; i--) {
			int path = g_rand_int_range(random, 1, PATHS + 1);
			int count = g_rand_int_range(random, 1, 100);

			add_hits(&run, &draft, path, count);
			counts[path] += count;
			hits += count;
		}
		add_call(&run, &draft, step * 37 % 701);
		recorder_add(run.recorder, draft, AMPLE_BYTES);
	}

	const Snapshot *whole = publish(&run);
	const Latency *latency = probe_of(whole)->latency;

	assert_int_equal(probe_of(whole)->hits, hits);
	assert_in_order(probe_of(whole)->stacks);
	assert_int_equal(latency->total.sum, STEPS * (STEPS + 1) / 2);
	assert_int_equal(latency->total.min, 1);
	assert_int_equal(latency->slowest->len, SLOW_CALLS_KEPT);
	for (guint i = 0; i < SLOW_CALLS_KEPT; i++)
		assert_int_equal(g_array_index(latency->slowest, SlowCall, i).event.duration_ns, STEPS - i);
	for (int cut = 3; cut < STEPS; cut += 99) {
		const Snapshot *before = steps(whole, 0, cut);
		const Snapshot *after = steps(whole, cut, STEPS);

		assert_int_equal(before->elapsed_ns + after->elapsed_ns, whole->elapsed_ns);
		assert_int_equal(after->started_ns, START_NS + before->elapsed_ns);
		assert_int_equal(probe_of(before)->hits + probe_of(after)->hits, hits);
		assert_int_equal(probe_of(before)->latency->total.count, before->elapsed_ns / STEP_NS);
		assert_int_equal(probe_of(before)->latency->total.sum + probe_of(after)->latency->total.sum,
		                 latency->total.sum);
		for (uint32_t path = 1; path <= PATHS; path++) {
			assert_int_equal(stack_numbered(probe_of(whole)->stacks, path).count, counts[path]);
			assert_int_equal(stack_numbered(probe_of(before)->stacks, path).count +
			                     stack_numbered(probe_of(after)->stacks, path).count,
			                 counts[path]);
		}
	}
}

static void intervals_double_in_length_with_age(UNUSED_STATE)
{
	Run run = start_run();

	for (int step = 0; step < 128 * (1 + 2 + 4); step++)
		recorder_add(run.recorder, next_draft(&run), AMPLE_BYTES);

	const GPtrArray *history = recorder_history(run.recorder);
	uint64_t until_ns = START_NS;

	assert_int_equal(history->len, 3 * 128);
	for (guint i = 0; i < history->len; i++) {
		const Interval *interval = history->pdata[i];

		assert_int_equal(interval->time.from_ns, until_ns);
		until_ns += STEP_NS * (4 >> i / 128);
		assert_int_equal(interval->time.to_ns, until_ns);
	}
}

static void recent_figures_last_one_interval_and_idle_ones_share_their_stacks(UNUSED_STATE)
{
	Run run = start_run();
	Draft draft = next_draft(&run);

	add_hits(&run, &draft, 1, 5);
	recorder_add(run.recorder, draft, AMPLE_BYTES);

	const Probe *busy = probe_of(publish(&run));

	recorder_add(run.recorder, next_draft(&run), AMPLE_BYTES);

	const Probe *idle = probe_of(publish(&run));

	recorder_add(run.recorder, next_draft(&run), AMPLE_BYTES);
	assert_int_equal(busy->recent_hits, 5);
	assert_int_equal(stack_numbered(busy->stacks, 1).recent_count, 5);
	assert_int_equal(idle->recent_hits, 0);
	assert_int_equal(stack_numbered(idle->stacks, 1).recent_count, 0);
	assert_int_equal(stack_numbered(idle->stacks, 1).count, 5);
	assert_ptr_equal(probe_of(publish(&run))->stacks, idle->stacks);
}

static void a_range_of_leaks_holds_their_growth(UNUSED_STATE)
{
	const int64_t blocks[][2] = {{10, 4}, {13, 1}, {20, 0}};
	Run run = start_run();

	for (size_t step = 0; step < G_N_ELEMENTS(blocks); step++) {
		Draft draft = next_draft(&run);

		set_leak(&run, &draft, 1, blocks[step][0], 900 - (int64_t)step);
		set_leak(&run, &draft, 2, blocks[step][1], 50);
		recorder_add(run.recorder, draft, AMPLE_BYTES);
	}

	const Snapshot *whole = publish(&run);
	const GArray *now = whole->profiles[PROFILE_LEAKS].stacks;
	const GArray *grown = steps(whole, 1, 3)->profiles[PROFILE_LEAKS].stacks;

	assert_int_equal(now->len, 1);
	assert_int_equal(stack_numbered(now, 1).weight, 160);
	assert_int_equal(stack_numbered(now, 1).recent_count, 7);
	assert_int_equal(stack_numbered(now, 1).age_ns, 898);
	assert_int_equal(whole->heap.recent_bytes, 8 * (7 - 1));
	assert_int_equal(grown->len, 1);
	assert_int_equal(stack_numbered(grown, 1).count, 10);
}

static void over_budget_only_rare_paths_fold_and_totals_stay_exact(UNUSED_STATE)
{
	enum {
		HEAVY = 1,
		LEAKY,
		FIRST_RARE,
		EACH = 50,
		ROUNDS = 400,
		BUDGET = 1 << 20
	};
	Run run = start_run();

	for (int step = 0; step < ROUNDS; step++) {
		Draft draft = next_draft(&run);

		add_hits(&run, &draft, HEAVY, step == 0 ? 1000 : 0);
		set_leak(&run, &draft, LEAKY, 1, 1);
		for (int i = 0; i < EACH; i++)
			add_hits(&run, &draft, FIRST_RARE + step * EACH + i, 1);
		recorder_add(run.recorder, draft, BUDGET);
		assert_in_range(recorder_bytes(run.recorder), 1, BUDGET);
	}

	const Snapshot *whole = publish(&run);
	const GArray *stacks = probe_of(whole)->stacks;
	Stack other = stack_numbered(stacks, 0);

	assert_in_order(stacks);
	assert_string_equal(other.path->frames[0]->function, OTHER_PATHS);
	assert_int_equal(other.count + (stacks->len - 2), ROUNDS * EACH);
	assert_int_equal(stack_numbered(stacks, HEAVY).count, 1000);
	assert_int_equal(stack_numbered(whole->profiles[PROFILE_LEAKS].stacks, LEAKY).count, 1);
	for (int i = (ROUNDS - 10) * EACH; i < ROUNDS * EACH; i++)
		assert_int_equal(stack_numbered(stacks, FIRST_RARE + i).count, 1);
	assert_int_equal(stack_numbered(probe_of(steps(whole, 0, ROUNDS))->stacks, 0).count, other.count);
}

static void paths_that_recur_make_history_coarser_and_are_not_folded(UNUSED_STATE)
{
	enum {
		RECURRING = 200,
		ROUNDS = 300,
		BUDGET = 1 << 20
	};
	Run run = start_run();

	for (int step = 0; step < ROUNDS; step++) {
		Draft draft = next_draft(&run);

		for (int path = 1; path <= RECURRING; path++)
			add_hits(&run, &draft, path, 1);
		recorder_add(run.recorder, draft, BUDGET);
		assert_in_range(recorder_bytes(run.recorder), 1, BUDGET);
	}

	const GArray *stacks = probe_of(publish(&run))->stacks;

	assert_int_equal(stacks->len, RECURRING);
	ARRAY_FOREACH (const Stack, stack, stacks)
		assert_int_equal(stack->count, ROUNDS);
}

/* Under ASan, this fails if a path is freed too soon. */
static void a_snapshot_keeps_paths_that_history_has_given_up(UNUSED_STATE)
{
	Run run = start_run();
	const Snapshot *early = NULL;

	for (int step = 0; step < 200; step++) {
		Draft draft = next_draft(&run);

		for (int i = 1; i <= 50; i++)
			add_hits(&run, &draft, step * 50 + i, 1);
		recorder_add(run.recorder, draft, 1 << 18);
		early = early ?: publish(&run);
	}
	assert_null(stack_numbered(probe_of(publish(&run))->stacks, 7).path);
	assert_ptr_equal(stack_numbered(probe_of(early)->stacks, 7).path, path_numbered(&run, 7));
}

static void forgetting_an_owner_spares_the_others(UNUSED_STATE)
{
	Run run = start_run();
	Draft draft = next_draft(&run);

	add_hits(&run, &draft, 1, 5);
	add_call(&run, &draft, 100);
	set_leak(&run, &draft, 2, 3, 1);
	recorder_add(run.recorder, draft, AMPLE_BYTES);
	recorder_forget(run.recorder, run.serve);

	const Snapshot *whole = publish(&run);

	for (const Snapshot *const *each = (const Snapshot *[]){whole, steps(whole, 0, 1), NULL}; *each; each++) {
		assert_int_equal(probe_of(*each)->hits, 0);
		assert_int_equal(probe_of(*each)->stacks->len, 0);
		assert_null(probe_of(*each)->latency->slowest);
		assert_int_equal(stack_numbered((*each)->profiles[PROFILE_LEAKS].stacks, 2).count, 3);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(totals_are_the_sum_and_so_is_a_range_with_the_rest),
		TEST(intervals_double_in_length_with_age),
		TEST(recent_figures_last_one_interval_and_idle_ones_share_their_stacks),
		TEST(a_range_of_leaks_holds_their_growth),
		TEST(over_budget_only_rare_paths_fold_and_totals_stay_exact),
		TEST(paths_that_recur_make_history_coarser_and_are_not_folded),
		TEST(a_snapshot_keeps_paths_that_history_has_given_up),
		TEST(forgetting_an_owner_spares_the_others),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
