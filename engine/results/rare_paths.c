#include "engine/results/rare_paths.h"

#include <math.h>

#include "engine/system/arrays.h"

/* Besides its frames: its header, its places in two tables, and its Stack in the totals and in their
 * successor. */
#define PATH_BYTES 320
#define SLOW_CALL_BYTES 256

static uint64_t bytes_of(const Path *path)
{
	return PATH_BYTES + path->depth * sizeof(Frame *);
}

static void count_use(Footprint *footprint, const Path *path, int sign)
{
	if (!path)
		return;

	guint before = GPOINTER_TO_UINT(g_hash_table_lookup(footprint->uses, path));
	guint after = before + sign;

	if (after)
		g_hash_table_insert(footprint->uses, (void *)path, GUINT_TO_POINTER(after));
	else
		g_hash_table_remove(footprint->uses, path);
	if (!before || !after)
		footprint->path_bytes += sign * bytes_of(path);
}

void footprint_add(Footprint *footprint, const Interval *interval, int sign)
{
	/* An array's room is a power of two. */
	uint64_t room = UINT64_C(1) << g_bit_storage(interval->rows->len);

	footprint->row_bytes += sign * (room * sizeof(Row) + interval->slowest->len * SLOW_CALL_BYTES);
	ARRAY_FOREACH (const Row, row, interval->rows)
		count_use(footprint, row->key.path, sign);
	ARRAY_FOREACH (const SlowCall, call, interval->slowest)
		count_use(footprint, call->path, sign);
}

typedef struct {
	const Path *path;
	double share;
	uint64_t bytes;
	guint last_seen; /* the index of an interval */
	bool is_spared;
} Candidate;

static double amount_of(const Row *row)
{
	return fabs((double)(row->cell.sum ?: row->cell.count));
}

/* From each Owner to the sum of its stacks. */
static GHashTable *sum_by_owner(const GPtrArray *history)
{
	GHashTable *sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (guint i = 0; i < history->len; i++) {
		ARRAY_FOREACH (const Row, row, ((const Interval *)history->pdata[i])->rows) {
			double *sum = g_hash_table_lookup(sums, GUINT_TO_POINTER(row->key.owner));

			if (!sum)
				g_hash_table_insert(sums, GUINT_TO_POINTER(row->key.owner), sum = g_new0(double, 1));
			*sum += row->key.path ? amount_of(row) : 0;
		}
	}
	return sums;
}

static Candidate *candidate_of(GArray *candidates, GHashTable *places, Candidate first)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, first.path));

	if (!place) {
		place = g_array_append_val(candidates, first)->len;
		g_hash_table_insert(places, (void *)first.path, GUINT_TO_POINTER(place));
	}
	return &g_array_index(candidates, Candidate, place - 1);
}

static GArray *list_candidates(const GPtrArray *history, const Interval *gauges, uint64_t newest_bytes)
{
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) sums = sum_by_owner(history);
	uint64_t seen_bytes = 0;

	ARRAY_FOREACH (const Row, row, gauges->rows)
		candidate_of(candidates, places, (Candidate){.path = row->key.path, .is_spared = true});
	for (guint i = history->len; i-- > 0;) {
		ARRAY_FOREACH (const Row, row, ((const Interval *)history->pdata[i])->rows) {
			if (!row->key.path)
				continue;

			Candidate *candidate =
				candidate_of(candidates, places,
			                 (Candidate){row->key.path, .last_seen = i,
			                             .is_spared = i + 1 == history->len || seen_bytes < newest_bytes});
			uint64_t bytes = sizeof(Row) + (candidate->bytes ? 0 : bytes_of(row->key.path));

			candidate->share +=
				amount_of(row) / *(double *)g_hash_table_lookup(sums, GUINT_TO_POINTER(row->key.owner));
			candidate->bytes += bytes;
			seen_bytes += bytes;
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
			g_hash_table_add(rare, (void *)candidate->path);
			bytes += candidate->bytes;
		}
	}
	return rare;
}
