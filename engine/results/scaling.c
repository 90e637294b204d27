#include "engine/results/scaling.h"

#include <math.h>

#include "engine/system/arrays.h"

static int64_t whole_of(double figure)
{
	return fabs(figure) < 0x1p63 ? (int64_t)figure : figure < 0 ? -INT64_MAX : INT64_MAX;
}

static int64_t count_hits(const GArray *sample)
{
	int64_t hits = 0;

	ARRAY_FOREACH (const Row, row, sample)
		hits = saturating_sum(hits, row->key.metric == METRIC_HITS && !row->key.group ? row->cell.count : 0);
	return hits;
}

/* It is each metric's running total that is rounded, so two metrics with equal totals keep them equal. */
void rows_add_scaled(GArray *rows, const GArray *sample, double factor, double dice)
{
	int64_t totals[2][METRICS] = {0}; /* of the whole, and of its groups */
	int64_t hits = count_hits(sample);

	ARRAY_FOREACH (const Row, row, sample) {
		int64_t *total = &totals[row->key.group != NULL][row->key.metric];
		int64_t before = whole_of((double)*total * factor + dice);
		Cell cell = row->cell;

		*total = saturating_sum(*total, cell.count);
		/* A hit's stack can fall in the interval after it, and must not then be scaled up without it. */
		if (row->key.metric == METRIC_STACK)
			*total = MIN(*total, hits);
		cell.count = whole_of((double)*total * factor + dice) - before;
		if (cell.count <= 0)
			continue;
		cell.sum = whole_of(round((double)cell.sum / (double)row->cell.count * (double)cell.count));
		rows_add(rows, row->key, cell);
	}
}
