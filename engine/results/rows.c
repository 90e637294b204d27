#include "engine/results/rows.h"

#include <stdlib.h>

#include "engine/system/arrays.h"

const char *const metric_names[] = {
	[METRIC_HITS] = "hits",
	[METRIC_UNTESTED] = "untested",
	[METRIC_ATTACHED_NS] = "attached_ns",
	[METRIC_STACK] = "stack",
	[METRIC_DURATION] = "duration",
	[METRIC_BUCKET] = "bucket",
	[METRIC_UNFINISHED] = "unfinished",
	[METRIC_VALUE] = "value",
	[METRIC_VALUE_BUCKET] = "value_bucket",
	[METRIC_UNSUMMED] = "unsummed",
	[METRIC_UNMATCHED] = "unmatched_ends",
	[METRIC_BEGUN_AGAIN] = "begun_again",
	[METRIC_UNKEYED] = "unkeyed",
	[METRIC_CROWDED_OUT] = "crowded_out",
	[METRIC_ELSEWHERE] = "elsewhere",
	[METRIC_CALLS] = "calls",
	[METRIC_OPEN_CALLS] = "open_calls",
	[METRIC_SPENT_NS] = "spent_ns",
	[METRIC_RUNNING_NS] = "running_ns",
	[METRIC_WAITING_NS] = "waiting_ns",
	[METRIC_BLOCKED_NS] = "blocked_ns",
	[METRIC_UNSPLIT_NS] = "unsplit_ns",
	[METRIC_PROBES_NS] = "probes_ns",
	[METRIC_LONGEST_NS] = "longest_ns",
	[METRIC_ALLOCATIONS] = "allocations",
	[METRIC_FREES] = "frees",
	[METRIC_OLDER_FREES] = "older_frees",
	[METRIC_LOST] = "lost",
	[METRIC_OFF_NS] = "off_ns",
	[METRIC_ESTIMATED] = "estimated_hits",
	[METRIC_CUT_SHORT] = "cut_short",
	[METRICS] = NULL,
};

bool owner_is_within(Owner owner, Owner root)
{
	const char *name = g_quark_to_string(owner);
	const char *root_name = g_quark_to_string(root);

	return owner == root ||
	       (g_str_has_prefix(name, root_name) && g_str_has_prefix(name + strlen(root_name), OWNER_JOINT));
}

int64_t saturating_sum(int64_t a, int64_t b)
{
	int64_t sum;

	if (__builtin_add_overflow(a, b, &sum))
		return b > 0 ? INT64_MAX : -INT64_MAX;
	return MAX(sum, -INT64_MAX);
}

void cell_add(Cell *sum, const Cell *more)
{
	if (more->count) {
		sum->min = sum->count ? MIN(sum->min, more->min) : more->min;
		sum->max = sum->count ? MAX(sum->max, more->max) : more->max;
	}
	sum->count = saturating_sum(sum->count, more->count);
	sum->sum = saturating_sum(sum->sum, more->sum);
}

static bool is_empty(const Cell *cell)
{
	return !cell->count && !cell->sum;
}

GArray *rows_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(Row));
}

void rows_add(GArray *rows, RowKey key, Cell cell)
{
	if (!is_empty(&cell))
		g_array_append_vals(rows, &(Row){key, cell}, 1);
}

void rows_add_count(GArray *rows, RowKey key, uint64_t count)
{
	rows_add(rows, key, (Cell){.count = (int64_t)MIN(count, INT64_MAX)});
}

void rows_subtract(GArray *rows, const Row *row)
{
	rows_add(rows, row->key, (Cell){.count = -row->cell.count, .sum = -row->cell.sum});
}

static int compare_metrics(const RowKey *a, const RowKey *b)
{
	int order = COMPARE(a->owner, b->owner) ?: COMPARE((uintptr_t)a->group, (uintptr_t)b->group);

	return order ?: COMPARE(a->metric, b->metric);
}

static int compare_keys(const void *left, const void *right)
{
	const RowKey *a = left;
	const RowKey *b = right;
	int order = compare_metrics(a, b) ?: COMPARE(a->item, b->item);

	return order ?: COMPARE((uintptr_t)a->label, (uintptr_t)b->label) ?: COMPARE((uintptr_t)a->path, (uintptr_t)b->path);
}

/* Adds a row after `length` sorted ones, none with a later key, and gives their new length. */
static guint append_in_order(Row *rows, guint length, const Row *row)
{
	if (!length || compare_keys(&rows[length - 1], row) != 0)
		rows[length++] = *row;
	else
		cell_add(&rows[length - 1].cell, &row->cell);
	return length - is_empty(&rows[length - 1].cell);
}

GArray *rows_sort(GArray *rows)
{
	guint kept = 0;

	g_array_sort(rows, compare_keys);
	ARRAY_FOREACH (const Row, row, rows)
		kept = append_in_order((Row *)rows->data, kept, row);
	return g_array_set_size(rows, kept);
}

GArray *rows_merge(const GArray *left, const GArray *right)
{
	guint lefts = array_length(left);
	guint rights = array_length(right);
	GArray *merged = g_array_set_size(rows_new(), lefts + rights);
	guint kept = 0;

	for (guint i = 0, j = 0; i < lefts || j < rights;) {
		bool is_left = j == rights || (i < lefts && compare_keys(&g_array_index(left, Row, i),
		                                                         &g_array_index(right, Row, j)) <= 0);

		kept = append_in_order((Row *)merged->data, kept,
		                       is_left ? &g_array_index(left, Row, i++) : &g_array_index(right, Row, j++));
	}
	return g_array_set_size(merged, kept);
}

/* The first row that does not come before those of the key's owner, group and metric. */
static const Row *seek(const GArray *rows, RowKey key)
{
	const Row *low = array_length(rows) ? (const Row *)rows->data : NULL;

	for (guint left = array_length(rows); left > 0;) {
		bool is_before = compare_metrics(&low[left / 2].key, &key) < 0;

		low += is_before ? left / 2 + 1 : 0;
		left = is_before ? (left - 1) / 2 : left / 2;
	}
	return low;
}

RowSlice rows_select(const GArray *rows, Owner owner, Metric metric)
{
	return (RowSlice){seek(rows, (RowKey){owner, .metric = metric}),
	                  seek(rows, (RowKey){owner, .metric = metric + 1})};
}

RowSlice rows_of_group(const GArray *rows, Owner owner, const GroupKey *group)
{
	return (RowSlice){seek(rows, (RowKey){owner, .group = group}),
	                  seek(rows, (RowKey){owner, METRICS, .group = group})};
}

RowSlice rows_of_all_groups(const GArray *rows, Owner owner)
{
	return (RowSlice){seek(rows, (RowKey){owner, .metric = METRICS}),
	                  seek(rows, (RowKey){.owner = owner + 1})};
}

const Row *slice_find(RowSlice slice, const RowKey *key)
{
	if (slice.first == slice.end)
		return NULL;
	return bsearch(key, slice.first, (size_t)(slice.end - slice.first), sizeof(Row), compare_keys);
}

Cell slice_sum(RowSlice slice)
{
	Cell sum = {0};

	ROWS_FOREACH (row, slice)
		cell_add(&sum, &row->cell);
	return sum;
}
