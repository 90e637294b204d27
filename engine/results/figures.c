#include "engine/results/figures.h"

#include "engine/results/threads.h"
#include "engine/system/arrays.h"

/* A walk over a snapshot's figures, which either fills them from totals or appends them to rows. */
typedef struct {
	const Totals *totals; /* NULL when appending */
	const GPtrArray *history;
	GArray *rows[2];       /* the total and the recent ones; the latter may be NULL */
	GArray *slowest;       /* or NULL */
	GArray *extremes;      /* takes the rows of maximums, if they are to be kept apart */
	const GroupKey *group; /* that the rows are appended for; or NULL */
} Walk;

enum {
	TOTAL,
	RECENT
};

static RowSlice select_rows(const Walk *walk, int part, Owner owner, Metric metric)
{
	return rows_select((part == RECENT ? walk->totals->recent : walk->totals->sum)->rows, owner, metric);
}

static void append(const Walk *walk, int part, RowKey key, Cell cell)
{
	key.group = walk->group;
	if (walk->rows[part])
		rows_add(walk->rows[part], key, cell);
}

static int64_t signed_of(uint64_t figure)
{
	return (int64_t)MIN(figure, INT64_MAX);
}

static void walk_part(const Walk *walk, int part, RowKey key, uint64_t *figure)
{
	if (walk->totals) {
		const Row *row = slice_find(select_rows(walk, part, key.owner, key.metric), &key);

		*figure = row ? MAX(row->cell.count, 0) : 0;
	} else {
		append(walk, part, key, (Cell){.count = signed_of(*figure)});
	}
}

static void walk_number(const Walk *walk, Owner owner, Metric metric, uint64_t *total, uint64_t *recent)
{
	walk_part(walk, TOTAL, (RowKey){.owner = owner, .metric = metric}, total);
	if (recent)
		walk_part(walk, RECENT, (RowKey){.owner = owner, .metric = metric}, recent);
}

static void walk_stacks(const Walk *walk, Owner owner, GArray **stacks)
{
	if (walk->totals && *stacks) {
		GArray *filled = g_hash_table_lookup(walk->totals->stacks, GUINT_TO_POINTER(owner));

		g_array_unref(*stacks);
		*stacks = filled ? g_array_ref(filled) : stacks_new();
		return;
	}
	ARRAY_FOREACH (const Stack, stack, *stacks) {
		RowKey key = {owner, METRIC_STACK, .path = stack->path};

		append(walk, TOTAL, key,
		       (Cell){signed_of(stack->count), signed_of(stack->weight), .max = signed_of(stack->age_ns)});
		append(walk, RECENT, key, (Cell){.count = stack->recent_count, .sum = stack->recent_weight});
	}
}

static int compare_processes(const void *left, const void *right)
{
	const ProcessHits *a = left;
	const ProcessHits *b = right;

	return COMPARE(b->hits, a->hits) ?: strcmp(a->process, b->process);
}

static void fill_hits(const Walk *walk, Owner owner, Probe *probe)
{
	RowSlice hits = select_rows(walk, TOTAL, owner, METRIC_HITS);

	probe->hits = MAX(slice_sum(hits).count, 0);
	probe->recent_hits = MAX(slice_sum(select_rows(walk, RECENT, owner, METRIC_HITS)).count, 0);
	g_clear_pointer(&probe->by_process, g_array_unref);
	ROWS_FOREACH (row, hits) {
		if (!row->key.label)
			continue;
		if (!probe->by_process)
			probe->by_process = g_array_new(FALSE, FALSE, sizeof(ProcessHits));
		g_array_append_vals(probe->by_process, &(ProcessHits){row->key.label, MAX(row->cell.count, 0)}, 1);
	}
	if (probe->by_process)
		g_array_sort(probe->by_process, compare_processes);
}

static void append_hits(const Walk *walk, Owner owner, const Probe *probe)
{
	RowKey ungrouped = {.owner = owner, .metric = METRIC_HITS};

	append(walk, TOTAL, ungrouped, (Cell){.count = signed_of(probe->hits)});
	append(walk, RECENT, ungrouped, (Cell){.count = signed_of(probe->recent_hits)});
	ARRAY_FOREACH (const ProcessHits, process, probe->by_process) {
		append(walk, TOTAL, (RowKey){owner, METRIC_HITS, .label = process->process},
		       (Cell){.count = signed_of(process->hits)});
		append(walk, TOTAL, ungrouped, (Cell){.count = -signed_of(process->hits)});
	}
}

/* The metric of its buckets is the next one. */
static void walk_histogram(const Walk *walk, int part, Owner owner, Metric metric, Histogram *histogram)
{
	if (walk->totals) {
		g_clear_pointer(&histogram->buckets, g_array_unref);
		*histogram = histogram_of(slice_sum(select_rows(walk, part, owner, metric)),
		                          select_rows(walk, part, owner, metric + 1));
		return;
	}
	append(walk, part, (RowKey){.owner = owner, .metric = metric},
	       (Cell){signed_of(histogram->count), histogram->sum, histogram->min, histogram->max});
	ARRAY_FOREACH (const Bucket, bucket, histogram->buckets)
		append(walk, part, (RowKey){owner, metric + 1, .item = bucket->low},
		       (Cell){.count = signed_of(bucket->count), .max = bucket->high});
}

static void fill_trend(const Walk *walk, Owner owner, Latency *latency)
{
	guint length = history_size(walk->history);

	for (guint age = 1; age <= TREND_LENGTH; age++) {
		Cell calls = age <= length ? interval_sum(walk->history->pdata[length - age], owner, METRIC_DURATION)
		                           : (Cell){0};

		latency->trend_ns[TREND_LENGTH - age] = calls.count > 0 ? calls.sum / calls.count : 0;
	}
}

static void walk_latency(const Walk *walk, Owner owner, Latency *latency)
{
	walk_histogram(walk, TOTAL, owner, METRIC_DURATION, &latency->total);
	walk_histogram(walk, RECENT, owner, METRIC_DURATION, &latency->recent);
	walk_number(walk, owner, METRIC_UNFINISHED, &latency->unfinished, NULL);
	walk_number(walk, owner, METRIC_CUT_SHORT, &latency->cut_short, NULL);
	walk_number(walk, owner, METRIC_UNMATCHED, &latency->unmatched_ends, NULL);
	walk_number(walk, owner, METRIC_BEGUN_AGAIN, &latency->begun_again, NULL);
	if (!walk->totals) {
		ARRAY_FOREACH (const SlowCall, call, walk->slowest ? latency->slowest : NULL)
			slow_calls_add(walk->slowest, &(SlowCall){call->event, call->path, owner, NULL});
		return;
	}
	if (walk->history)
		fill_trend(walk, owner, latency);
	g_clear_pointer(&latency->slowest, g_array_unref);
	latency->slowest = slow_calls_of(walk->totals->sum->slowest, owner);
}

static void walk_explained(const Walk *walk, Probe *probe)
{
	Owner owner = explained_owner(probe);

	if (walk->totals) {
		g_array_unref(probe->explained);
		probe->explained = slow_calls_of(walk->totals->sum->slowest, owner) ?: slow_calls_new();
		return;
	}
	ARRAY_FOREACH (const SlowCall, call, walk->slowest ? probe->explained : NULL)
		slow_calls_add(walk->slowest, &(SlowCall){call->event, call->path, owner, call->explanation});
}

static void walk_longest(const Walk *walk, int part, RowKey key, uint64_t *ns)
{
	if (walk->totals) {
		const Row *row = slice_find(select_rows(walk, part, key.owner, key.metric), &key);

		*ns = row ? MAX(row->cell.max, 0) : 0;
	} else if (part == TOTAL && walk->extremes) {
		rows_add(walk->extremes, key, (Cell){.count = *ns > 0, .max = signed_of(*ns)});
	} else {
		append(walk, part, key, (Cell){.count = *ns > 0, .max = signed_of(*ns)});
	}
}

static void walk_spent(const Walk *walk, int part, RowKey key, Spent *spent)
{
	uint64_t *figures[] = {&spent->count,      &spent->unfinished, &spent->sum_ns,   &spent->waiting_ns,
	                       &spent->blocked_ns, &spent->unsplit_ns, &spent->probes_ns};

	for (key.metric = METRIC_CALLS; key.metric <= METRIC_PROBES_NS; key.metric++)
		walk_part(walk, part, key, figures[key.metric - METRIC_CALLS]);
	key.metric = METRIC_LONGEST_NS;
	walk_longest(walk, part, key, &spent->max_ns);
}

static void walk_level(const Walk *walk, Owner owner, Level *level)
{
	walk_spent(walk, TOTAL, (RowKey){.owner = owner}, &level->self);
	walk_spent(walk, RECENT, (RowKey){.owner = owner}, &level->recent_self);
	ARRAY_FOREACH (Call, call, level->calls) {
		RowKey key = {owner, .item = (int64_t)call->address, .label = call->spec ?: call->callee};

		walk_spent(walk, TOTAL, key, &call->total);
		walk_spent(walk, RECENT, key, &call->recent);
	}
}

void figures_fill_groups(Probe *probe, const Totals *totals)
{
	if (!probe->groups)
		return;
	g_array_unref(probe->groups);
	probe->groups =
		array_ref(g_hash_table_lookup(totals->groups, GUINT_TO_POINTER(probe_owner(probe)))) ?: groups_new();
}

static void walk_probe(const Walk *walk, Probe *probe)
{
	Owner owner = probe_owner(probe);

	if (walk->totals)
		fill_hits(walk, owner, probe);
	else
		append_hits(walk, owner, probe);
	walk_number(walk, owner, METRIC_ATTACHED_NS, &probe->attached_ns, &probe->recent_ns);
	walk_number(walk, owner, METRIC_OFF_NS, &probe->estimated.off_ns, &probe->recent_estimated.off_ns);
	walk_number(walk, owner, METRIC_ESTIMATED, &probe->estimated.hits, &probe->recent_estimated.hits);
	walk_stacks(walk, owner, &probe->stacks);
	if (probe->open)
		walk_stacks(walk, open_spans_owner(probe), &probe->open);
	if (probe->latency)
		walk_latency(walk, owner, probe->latency);
	if (probe->explained)
		walk_explained(walk, probe);
	if (probe->hist) {
		walk_histogram(walk, TOTAL, owner, METRIC_VALUE, &probe->hist->total);
		walk_histogram(walk, RECENT, owner, METRIC_VALUE, &probe->hist->recent);
	}
	if (walk->totals)
		figures_fill_groups(probe, walk->totals);
	if (probe->inside && walk->totals) {
		g_autoptr(GArray) shared = probe->inside;

		probe->inside = levels_copy(shared);
	}
	ARRAY_FOREACH (Level, level, probe->inside) {
		walk_level(walk, level_owner(probe->inside, level), level);
		walk_stacks(walk, level_owner(probe->inside, level), &level->blocked);
	}
}

static void walk_losses(const Walk *walk, Losses *lost)
{
	uint64_t *kinds[] = {&lost->hits,  &lost->stacks,      &lost->events,
	                     &lost->calls, &lost->allocations, &lost->samples};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		walk_part(walk, TOTAL, (RowKey){g_quark_from_static_string("(run)"), METRIC_LOST, .item = (int64_t)i},
		          kinds[i]);
}

/* The heap's growth includes paths that have no blocks left, and so no Stack. They share a row. */
static void walk_growth(const Walk *walk, const GArray *stacks, int64_t *bytes)
{
	RowKey gone = {.owner = profile_owner(PROFILE_LEAKS), .metric = METRIC_STACK};

	if (walk->totals) {
		*bytes = slice_sum(select_rows(walk, RECENT, gone.owner, METRIC_STACK)).sum;
		return;
	}
	append(walk, RECENT, gone, (Cell){.sum = *bytes});
	ARRAY_FOREACH (const Stack, stack, stacks)
		append(walk, RECENT, gone, (Cell){.sum = -MAX(stack->recent_weight, -INT64_MAX)});
}

static void walk_threads(const Walk *walk, Snapshot *snapshot)
{
	Threads *threads = &snapshot->threads;

	if (!snapshot->profiles[PROFILE_THREADS].stacks)
		return;
	walk_number(walk, profile_owner(PROFILE_THREADS), METRIC_ATTACHED_NS, &threads->watched_ns,
	            &threads->recent_watched_ns);
	if (walk->totals) {
		g_clear_pointer(&threads->list, g_array_unref);
		threads->list = threads_of_rows(walk->totals->sum->rows, walk->totals->recent->rows);
		return;
	}
	ARRAY_FOREACH (const Thread, thread, threads->list) {
		thread_add_rows(thread, &thread->total, walk->rows[TOTAL]);
		thread_add_rows(thread, &thread->recent, walk->rows[RECENT]);
	}
}

static void walk_run(const Walk *walk, Snapshot *snapshot)
{
	Owner leaks = profile_owner(PROFILE_LEAKS);
	Heap *heap = &snapshot->heap;

	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		walk_stacks(walk, profile_owner(kind), &snapshot->profiles[kind].stacks);
	walk_stacks(walk, marked_leaks_owner(), &heap->since_mark);
	walk_number(walk, leaks, METRIC_ALLOCATIONS, &heap->allocations, &heap->recent_allocations);
	walk_number(walk, leaks, METRIC_FREES, &heap->frees, &heap->recent_frees);
	walk_number(walk, leaks, METRIC_OLDER_FREES, &heap->older_frees, NULL);
	walk_growth(walk, snapshot->profiles[PROFILE_LEAKS].stacks, &heap->recent_bytes);
	walk_threads(walk, snapshot);
	walk_losses(walk, &snapshot->lost);
}

void figures_fill_probe(Probe *probe, const Totals *totals, const GPtrArray *history)
{
	walk_probe(&(Walk){.totals = totals, .history = history}, probe);
}

void figures_fill_probes(GArray *probes, const Totals *totals, const GPtrArray *history)
{
	ARRAY_FOREACH (Probe, probe, probes)
		figures_fill_probe(probe, totals, history);
	probes_sort(probes);
}

void figures_fill_run(Snapshot *snapshot, const Totals *totals)
{
	walk_run(&(Walk){.totals = totals}, snapshot);
	interval_unref(snapshot->grouped);
	interval_unref(snapshot->recent_grouped);
	snapshot->grouped = interval_ref(totals->grouped);
	snapshot->recent_grouped = interval_ref(totals->recent);
}

static void append_grouped(const Walk *walk, int part, const Interval *grouped)
{
	ARRAY_FOREACH (const Row, row, grouped ? grouped->rows : NULL)
		if (row->key.group)
			rows_add(walk->rows[part], row->key, row->cell);
}

void figures_to_rows(const Snapshot *snapshot, Interval **total, Interval **recent)
{
	Walk walk = {.rows = {rows_new(), rows_new()}, .slowest = slow_calls_new()};
	TimeRange time = {snapshot->started_ns, snapshot->started_ns + snapshot->elapsed_ns};

	ARRAY_FOREACH (Probe, probe, snapshot->probes)
		walk_probe(&walk, probe);
	walk_run(&walk, (Snapshot *)snapshot);
	append_grouped(&walk, TOTAL, snapshot->grouped);
	append_grouped(&walk, RECENT, snapshot->recent_grouped);
	*total = interval_new(
		(Interval){time, snapshot->host, .rows = rows_sort(walk.rows[TOTAL]), .slowest = walk.slowest});
	*recent = interval_new((Interval){.rows = rows_sort(walk.rows[RECENT])});
}

void figures_of_group(const Probe *part, const GroupKey *key, GArray *total, GArray *recent)
{
	walk_probe(&(Walk){.rows = {total, recent}, .group = key}, (Probe *)part);
}

void figures_of_levels(const GArray *levels, GArray *rows, GArray *extremes)
{
	ARRAY_FOREACH (Level, level, levels)
		walk_level(&(Walk){.rows = {rows}, .extremes = extremes}, level_owner(levels, level), level);
}

void figures_of_losses(const Losses *lost, GArray *rows)
{
	walk_losses(&(Walk){.rows = {rows}}, (Losses *)lost);
}
