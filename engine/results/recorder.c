#include "engine/results/recorder.h"

#include "engine/results/rare_paths.h"
#include "engine/system/arrays.h"

/* How many intervals of each length are kept, unless the budget allows fewer. */
#define TIER_MOST 128
#define TIER_LEAST 2

struct Recorder {
	Store *store;
	const char *host;
	GPtrArray *history;
	Totals *totals;
	Interval *gauges; /* as last read */
	guint tier;
	Footprint footprint; /* of the history */
	uint64_t budget_bytes;
	uint64_t unfolded_bytes; /* what was left when paths were last folded under that budget */
};

Draft draft_new(TimeRange time)
{
	return (Draft){time, rows_new(), rows_new(), slow_calls_new()};
}

static void begin(Recorder *recorder)
{
	*recorder = (Recorder){
		.store = recorder->store,
		.host = recorder->host,
		.history = history_new(),
		.totals = totals_new(),
		.gauges = history_sum(NULL),
		.tier = TIER_MOST,
		.footprint.uses = g_hash_table_new(NULL, NULL),
	};
}

static void end(Recorder *recorder)
{
	g_ptr_array_unref(recorder->history);
	totals_free(recorder->totals);
	interval_unref(recorder->gauges);
	g_hash_table_unref(recorder->footprint.uses);
}

Recorder *recorder_new(Store *store, const char *host)
{
	Recorder *recorder = g_new(Recorder, 1);

	*recorder = (Recorder){.store = store, .host = store_text(store, host)};
	begin(recorder);
	return recorder;
}

void recorder_free(Recorder *recorder)
{
	if (recorder)
		end(recorder);
	g_free(recorder);
}

void recorder_clear(Recorder *recorder)
{
	end(recorder);
	begin(recorder);
}

/* Snapshots hold the former array. */
static void unshare_history(Recorder *recorder)
{
	g_autoptr(GPtrArray) shared = recorder->history;

	recorder->history = history_join(shared, NULL);
}

/* Puts an interval in the place of `count` others. */
static void replace(Recorder *recorder, guint index, guint count, Interval *interval)
{
	footprint_add(&recorder->footprint, interval, 1);
	for (guint i = index; i < index + count; i++)
		footprint_add(&recorder->footprint, recorder->history->pdata[i], -1);
	g_ptr_array_remove_range(recorder->history, index, count);
	g_ptr_array_insert(recorder->history, (gint)index, interval);
}

/* From the newest tier back, the two oldest of a tier that is too full become the newest of the next. */
static void merge_full_tiers(Recorder *recorder)
{
	const GPtrArray *history = recorder->history;

	for (guint end = history->len; end > 0;) {
		uint32_t merges = ((const Interval *)history->pdata[end - 1])->merges;
		guint first = end;

		while (first > 0 && ((const Interval *)history->pdata[first - 1])->merges == merges)
			first--;
		for (; end - first > recorder->tier; first++, end--)
			replace(recorder, first, 2, interval_merge(history->pdata[first], history->pdata[first + 1]));
		end = first;
	}
}

/* Rows may take half of the budget. Where they would take more, history gets coarser and nothing is lost. */
static void age(Recorder *recorder, uint64_t budget_bytes)
{
	if (recorder->footprint.row_bytes < budget_bytes / 4)
		recorder->tier = MIN(recorder->tier + 1, TIER_MOST);
	merge_full_tiers(recorder);
	while (recorder->footprint.row_bytes > budget_bytes / 2 && recorder->tier > TIER_LEAST) {
		recorder->tier = MAX(recorder->tier * 3 / 4, TIER_LEAST);
		merge_full_tiers(recorder);
	}
}

typedef struct {
	GHashTable *rare;
	const Path *other;
	GArray *corrections;
} Folding;

static bool fold_row(Row *row, void *data)
{
	const Folding *folding = data;

	/* The whole probe's rows include the group's, whose hits now show as ungrouped. */
	if (g_hash_table_contains(folding->rare, row->key.group)) {
		rows_subtract(folding->corrections, row);
		return false;
	}
	if (g_hash_table_contains(folding->rare, row->key.path)) {
		rows_subtract(folding->corrections, row);
		row->key.path = folding->other;
		rows_add(folding->corrections, row->key, row->cell);
	}
	return true;
}

/* Appends the rows that make the same change in the totals. It frees a quarter, so that it is not soon due
 * again. */
static void fold_rare_paths(Recorder *recorder, uint64_t budget_bytes, GArray *corrections)
{
	g_autoptr(GHashTable) rare = rare_paths_choose(recorder->history, recorder->gauges, budget_bytes / 4,
	                                               recorder_bytes(recorder) - budget_bytes / 4 * 3);
	Folding folding = {rare, store_other_path(recorder->store), corrections};

	for (guint i = 0; i < recorder->history->len; i++)
		replace(recorder, i, 1, interval_rewrite(recorder->history->pdata[i], fold_row, &folding));
	recorder->unfolded_bytes = recorder_bytes(recorder);
}

/*
 * Appends the gauges' changes to the interval's rows, and gives what the totals gain. A gauge's Stacks are
 * made anew from how they stand, since their ages change though nothing happens.
 */
static GArray *take_gauges(Recorder *recorder, GArray *now, GArray *rows)
{
	GArray *added = g_array_copy(rows);

	ARRAY_FOREACH (const Row, row, recorder->gauges->rows) {
		rows_subtract(rows, row);
		if (row->key.metric == METRIC_STACK)
			g_hash_table_remove(recorder->totals->stacks, GUINT_TO_POINTER(row->key.owner));
		else
			rows_subtract(added, row);
	}
	ARRAY_FOREACH (const Row, row, now)
		rows_add(rows, row->key, (Cell){.count = row->cell.count, .sum = row->cell.sum});
	return array_extend(added, now);
}

void recorder_add(Recorder *recorder, Draft draft, uint64_t budget_bytes)
{
	GArray *added_rows = take_gauges(recorder, draft.gauges, draft.flows);
	G_GNUC_UNUSED g_autoptr(Interval) former_gauges = recorder->gauges;
	g_autoptr(Interval) interval = interval_new(
		(Interval){draft.time, recorder->host, .rows = rows_sort(draft.flows), .slowest = draft.slowest});

	recorder->gauges = interval_new((Interval){.rows = rows_sort(draft.gauges)});
	if (budget_bytes != recorder->budget_bytes)
		recorder->unfolded_bytes = 0;
	recorder->budget_bytes = budget_bytes;
	unshare_history(recorder);
	replace(recorder, recorder->history->len, 0, interval_ref(interval));
	age(recorder, budget_bytes);
	/* What cannot be folded may be over the budget by itself, and is then not gone through at each refresh.
	 */
	if (recorder_bytes(recorder) > MAX(budget_bytes, recorder->unfolded_bytes / 4 * 5))
		fold_rare_paths(recorder, budget_bytes, added_rows);

	g_autoptr(Interval) added =
		interval_new((Interval){.rows = rows_sort(added_rows), .slowest = g_array_ref(interval->slowest)});

	totals_add(recorder->totals, added, interval);
	store_release_unkept(recorder->store);
}

typedef struct {
	Owner owner;
	GHashTable *successors;
} Replacement;

static const Path *successor_in(const Row *row, const Replacement *replacement)
{
	return row->key.owner == replacement->owner ? g_hash_table_lookup(replacement->successors, row->key.path)
	                                            : NULL;
}

static bool replace_path(Row *row, void *replacement)
{
	row->key.path = successor_in(row, replacement) ?: row->key.path;
	return true;
}

void recorder_replace_paths(Recorder *recorder, Owner owner, GHashTable *successors)
{
	Replacement replacement = {owner, successors};

	unshare_history(recorder);
	totals_replace_paths(recorder->totals, owner, successors);
	for (guint i = 0; i < recorder->history->len; i++) {
		const Interval *interval = recorder->history->pdata[i];
		bool is_affected = false;

		ROWS_FOREACH (row, rows_select(interval->rows, owner, METRIC_STACK))
			is_affected |= successor_in(row, &replacement) != NULL;
		if (is_affected)
			replace(recorder, i, 1, interval_rewrite(interval, replace_path, &replacement));
	}
}

static void rename_interval(Interval **interval, Renaming *renaming)
{
	g_autoptr(Interval) former = *interval;

	*interval = renaming_interval(renaming, former);
}

void recorder_rename(Recorder *recorder, Renaming *renaming)
{
	Totals *totals = recorder->totals;
	g_autoptr(GList) owners = g_hash_table_get_keys(totals->stacks);

	unshare_history(recorder);
	for (guint i = 0; i < recorder->history->len; i++) {
		g_autoptr(Interval) renamed = renaming_interval(renaming, recorder->history->pdata[i]);

		if (renamed != recorder->history->pdata[i])
			replace(recorder, i, 1, g_steal_pointer(&renamed));
	}
	rename_interval(&recorder->gauges, renaming);
	rename_interval(&totals->sum, renaming);
	rename_interval(&totals->grouped, renaming);
	rename_interval(&totals->recent, renaming);
	for (const GList *owner = owners; owner && renaming->successors; owner = owner->next)
		totals_replace_paths(totals, GPOINTER_TO_UINT(owner->data), renaming->successors);
}

void recorder_forget(Recorder *recorder, Owner owner)
{
	unshare_history(recorder);
	for (guint i = 0; i < recorder->history->len; i++) {
		Interval *interval = interval_ref(recorder->history->pdata[i]);

		interval_forget(&interval, owner);
		replace(recorder, i, 1, interval);
	}
	interval_forget(&recorder->gauges, owner);
	totals_forget(recorder->totals, owner);
}

static bool is_of_level(Row *row, G_GNUC_UNUSED void *data)
{
	return row->key.metric >= METRIC_CALLS && row->key.metric <= METRIC_PROBES_NS;
}

static bool is_of_no_level(Row *row, void *data)
{
	return !is_of_level(row, data);
}

void recorder_hand_over_counts(Recorder *from, Recorder *to)
{
	g_autoptr(Interval) given = from->gauges;
	g_autoptr(Interval) own = to->gauges;
	g_autoptr(Interval) counts = interval_rewrite(given, is_of_level, NULL);

	from->gauges = interval_rewrite(given, is_of_no_level, NULL);
	to->gauges = interval_merge(own, counts);
}

const Totals *recorder_totals(const Recorder *recorder)
{
	return recorder->totals;
}

GPtrArray *recorder_history(const Recorder *recorder)
{
	return recorder->history;
}

uint64_t recorder_bytes(const Recorder *recorder)
{
	return recorder->footprint.row_bytes + recorder->footprint.path_bytes;
}
