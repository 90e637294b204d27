#include "engine/results/rare_paths.h"

#include <math.h>

#include "engine/system/arrays.h"

/*
 * What a path or a group takes besides its frames or its text: its places in hash tables and in the totals'
 * lists, old and new, and its share of the work of folding. history_bench checks that this is enough.
 */
#define OVERHEAD_BYTES 416
#define SLOW_CALL_BYTES 256

static uint64_t bytes_of_path(const Path *path)
{
	return path ? OVERHEAD_BYTES + path->depth * sizeof(Frame *) + bytes_of_path(path->waker) : 0;
}

static uint64_t bytes_of_group(const GroupKey *key)
{
	return key ? OVERHEAD_BYTES + strlen(key->json) + strlen(key->label) + strlen(key->condition) : 0;
}

/* True if that was its first use, or its last. */
static bool count_use(Footprint *footprint, const void *thing, int sign)
{
	if (!thing)
		return false;

	guint before = GPOINTER_TO_UINT(g_hash_table_lookup(footprint->uses, thing));
	guint after = before + sign;

	if (after)
		g_hash_table_insert(footprint->uses, (void *)thing, GUINT_TO_POINTER(after));
	else
		g_hash_table_remove(footprint->uses, thing);
	return !before || !after;
}

static void add_path(Footprint *footprint, const Path *path, int sign)
{
	if (count_use(footprint, path, sign))
		footprint->path_bytes += sign * bytes_of_path(path);
}

static void add_explanation(Footprint *footprint, const Explanation *explanation, int sign)
{
	ARRAY_FOREACH (const Slice, slice, explanation ? explanation->slices : NULL) {
		footprint->row_bytes += sign * (sizeof(*slice) + (slice->kind == SLICE_CALL ? SLOW_CALL_BYTES : 0));
		add_path(footprint, slice->path, sign);
	}
}

void footprint_add(Footprint *footprint, const Interval *interval, int sign)
{
	/* An array's room is a power of two. */
	uint64_t room = UINT64_C(1) << g_bit_storage(interval->rows->len);

	footprint->row_bytes += sign * (room * sizeof(Row) + interval->slowest->len * SLOW_CALL_BYTES);
	ARRAY_FOREACH (const Row, row, interval->rows) {
		add_path(footprint, row->key.path, sign);
		if (count_use(footprint, row->key.group, sign))
			footprint->path_bytes += sign * bytes_of_group(row->key.group);
	}
	ARRAY_FOREACH (const SlowCall, call, interval->slowest) {
		add_path(footprint, call->path, sign);
		add_explanation(footprint, call->explanation, sign);
	}
}

typedef struct {
	const void *thing; /* a Path or a GroupKey */
	double share;
	uint64_t bytes;
	guint last_seen; /* the index of an interval */
	bool is_spared;
} Candidate;

/* A path's size is its weight or else its count. A group's is its time if it is timed, and its hits. */
static double amount_of(const Row *row)
{
	Metric metric = row->key.metric;
	bool counts = row->key.group
	                  ? metric == METRIC_HITS || metric == METRIC_DURATION || metric == METRIC_VALUE
	                  : row->key.path != NULL;

	return counts ? fabs((double)(row->cell.sum ?: row->cell.count)) : 0;
}

/* The sum of all the amounts that the row's is to be compared with. */
static double *total_for(GHashTable *totals, const Row *row)
{
	void *key = GSIZE_TO_POINTER((size_t)row->key.owner * METRICS + row->key.metric);
	double *total = g_hash_table_lookup(totals, key);

	if (!total) {
		total = g_new0(double, 1);
		g_hash_table_insert(totals, key, total);
	}
	return total;
}

static Candidate *candidate_of(GArray *candidates, GHashTable *places, Candidate first)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, first.thing));

	if (!place) {
		place = g_array_append_val(candidates, first)->len;
		g_hash_table_insert(places, (void *)first.thing, GUINT_TO_POINTER(place));
	}
	return &g_array_index(candidates, Candidate, place - 1);
}

static GArray *list_candidates(const GPtrArray *history, const Interval *gauges, uint64_t newest_bytes)
{
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	uint64_t seen_bytes = 0;

	for (guint i = 0; i < history->len; i++)
		ARRAY_FOREACH (const Row, row, ((const Interval *)history->pdata[i])->rows)
			*total_for(totals, row) += amount_of(row);
	ARRAY_FOREACH (const Row, row, gauges->rows)
		candidate_of(candidates, places, (Candidate){.thing = row->key.path, .is_spared = true});
	for (guint i = history->len; i-- > 0;) {
		ARRAY_FOREACH (const Row, row, ((const Interval *)history->pdata[i])->rows) {
			const GroupKey *group = row->key.group;
			Candidate first = {group ?: (const void *)row->key.path, .last_seen = i,
			                   .is_spared = i + 1 == history->len || seen_bytes < newest_bytes};

			if (!first.thing)
				continue;

			Candidate *candidate = candidate_of(candidates, places, first);
			uint64_t own_bytes = candidate->bytes ? 0
			                     : group          ? bytes_of_group(group)
			                                      : bytes_of_path(row->key.path);

			candidate->share += amount_of(row) / MAX(*total_for(totals, row), 1);
			candidate->bytes += sizeof(Row) + own_bytes;
			seen_bytes += sizeof(Row) + own_bytes;
		}
	}
	return candidates;
}

static int compare_candidates(const void *left, const void *right)
{
	const Candidate *a = left;
	const Candidate *b = right;

	return COMPARE(a->share, b->share) ?: COMPARE(a->last_seen, b->last_seen);
}

GHashTable *rare_paths_choose(const GPtrArray *history, const Interval *gauges, uint64_t newest_bytes,
                              uint64_t wanted_bytes)
{
	g_autoptr(GArray) candidates = list_candidates(history, gauges, newest_bytes);
	GHashTable *rare = g_hash_table_new(NULL, NULL);
	uint64_t bytes = 0;

	g_array_sort(candidates, compare_candidates);
	ARRAY_FOREACH (const Candidate, candidate, candidates) {
		if (!candidate->is_spared && bytes < wanted_bytes) {
			g_hash_table_add(rare, (void *)candidate->thing);
			bytes += candidate->bytes;
		}
	}
	return rare;
}
