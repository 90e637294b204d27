#include "tui/views/point_order.h"

#include "engine/results/baseline.h"
#include "engine/system/arrays.h"
#include "tui/views/parts.h"

#include <math.h>

bool point_order_is_by_text(const Pane *pane)
{
	return pane->sort.chosen && (pane->sort.column == COLUMN_NAME || pane->sort.column == COLUMN_WHERE);
}

static const char *place_of(const Point *point)
{
	const char *slash = point->file ? strrchr(point->file, '/') : NULL;
	return slash ? slash + 1 : point->file ?: point->module ?: "";
}

static int compare_texts(const void *left, const void *right, void *data)
{
	const Point *a = *(const Point *const *)left;
	const Point *b = *(const Point *const *)right;
	const Sort *sort = data;
	int order = sort->column == COLUMN_NAME ? strcmp(a->name, b->name)
	                                        : strcmp(place_of(a), place_of(b)) ?: COMPARE(a->line, b->line);
	return sort->reversed ? -order : order;
}

void point_order_by_text(const Pane *pane, GPtrArray *points)
{
	g_ptr_array_sort_with_data(points, compare_texts, (void *)&pane->sort);
}

static double rate_change(const Pane *pane, const Probe *probe)
{
	const Probe *former = find_in_baseline(pane, probe);
	return change_factor(former ? probe_rate(pane->console->baseline, former) : 0,
	                     probe_rate(pane->snapshot, probe));
}

double point_order_figure(const Pane *pane, ProbeColumn column, const Probe *probe, const CpuShare *share)
{
	if (column == COLUMN_CPU || column == COLUMN_SELF)
		return !share ? NAN : (double)(column == COLUMN_CPU ? share->total : share->self);
	if (!probe)
		return NAN;
	switch (column) {
	case COLUMN_RATE:
		return calls_rate(pane, probe, (double)probe->hits, (double)probe->recent_hits);
	case COLUMN_RATE_CHANGE:
		return rate_change(pane, probe);
	case COLUMN_TIME:
		return probe->latency ? (double)probe->latency->total.sum : NAN;
	case COLUMN_P99:
		return probe->latency ? (double)histogram_percentile(&probe->latency->total, 0.99) : NAN;
	case COLUMN_SUM:
		return probe->hist ? (double)probe->hist->total.sum : NAN;
	case COLUMN_COST:
		return probe->cost;
	default:
		return (double)(pane->console->recent_only ? probe->recent_hits : probe->hits);
	}
}
