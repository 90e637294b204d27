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

/* All that a comparison needs, since fetching it from the points each time would hold up the keys. */
typedef struct {
	const char *text;
	uint32_t line;
	const Point *point;
} KeyedPoint;

static int compare_texts(const void *left, const void *right, void *sort)
{
	const KeyedPoint *a = left, *b = right;
	int order = (a->text == b->text ? 0 : strcmp(a->text, b->text)) ?: COMPARE(a->line, b->line);
	return ((const Sort *)sort)->reversed ? -order : order;
}

void point_order_by_text(const Pane *pane, GPtrArray *points)
{
	bool by_name = pane->sort.column == COLUMN_NAME;
	g_autoptr(GArray) keyed = g_array_sized_new(false, false, sizeof(KeyedPoint), points->len);
	g_array_set_size(keyed, points->len);
	for (guint i = 0; i < points->len; i++) {
		const Point *point = points->pdata[i];
		g_array_index(keyed, KeyedPoint, i) =
			(KeyedPoint){by_name ? point->name : place_of(point), point->line, point};
	}
	g_array_sort_with_data(keyed, compare_texts, (void *)&pane->sort);
	for (guint i = 0; i < points->len; i++)
		points->pdata[i] = (void *)g_array_index(keyed, KeyedPoint, i).point;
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
