#include "tui/views/point_front.h"

#include "engine/system/arrays.h"
#include "tui/core/sorting.h"
#include "tui/views/point_order.h"

#include <math.h>

const Point IDLE_PROBES = {.name = "", .spec = ""};

void point_front_clear(Front *front)
{
	g_clear_pointer(&front->points, g_ptr_array_unref);
	g_clear_pointer(&front->placed, g_hash_table_unref);
}

static int compare_figures(const void *left, const void *right, void *sort)
{
	return sort_compare(*(Sort *)sort, (SortKey){.number = ((const FrontRow *)left)->figure},
	                    (SortKey){.number = ((const FrontRow *)right)->figure});
}

/* Leaves the rows that have a figure in the column, in its order. */
static void sort_rows(const FrontRequest *request, GArray *rows, Sort sort)
{
	guint kept = 0;
	ARRAY_FOREACH (FrontRow, row, rows) {
		row->figure = point_order_figure(request->pane, sort.column, row->probe,
		                                 cpu_shares_find(request->shares, row->point));
		if (!isnan(row->figure))
			g_array_index(rows, FrontRow, kept++) = *row;
	}
	g_array_set_size(rows, kept);
	g_array_sort_with_data(rows, compare_figures, &sort);
}

static void keep_matches(const FrontRequest *request, GArray *rows)
{
	if (!request->matches || rows->len == 0)
		return;
	g_autoptr(GHashTable) unmatched = g_hash_table_new(NULL, NULL);
	ARRAY_FOREACH (const FrontRow, row, rows)
		g_hash_table_add(unmatched, (void *)row->point);
	for (guint i = 0; i < request->matches->len; i++)
		g_hash_table_remove(unmatched, request->matches->pdata[i]);
	guint kept = 0;
	ARRAY_FOREACH (const FrontRow, row, rows)
		if (!g_hash_table_contains(unmatched, row->point))
			g_array_index(rows, FrontRow, kept++) = *row;
	g_array_set_size(rows, kept);
}

static void place(Front *front, const Point *point)
{
	if (g_hash_table_add(front->placed, (void *)point))
		g_ptr_array_add(front->points, (void *)point);
}

static bool is_idle(const FrontRequest *request, const FrontRow *row)
{
	return row->probe && row->probe->state == PROBE_ATTACHED && row->probe->hits == 0 &&
	       g_strcmp0(row->point->spec, request->kept) != 0;
}

static void place_probes(Front *front, const FrontRequest *request, const GArray *rows)
{
	bool folds = rows->len >= MANY_PROBES && !request->unfolded;
	ARRAY_FOREACH (const FrontRow, row, rows) {
		if (folds && is_idle(request, row))
			front->idle += g_hash_table_add(front->placed, (void *)row->point);
		else
			place(front, row->point);
	}
	if (front->idle)
		g_ptr_array_add(front->points, (void *)&IDLE_PROBES);
	front->probes = front->points->len;
}

/* Whoever types a whole name wants that function, however quiet it is. */
static void place_exact_match(Front *front, const FrontRequest *request)
{
	const Point *best = request->matches && request->matches->len ? request->matches->pdata[0] : NULL;
	const char *text = best ? filter_text(request->pane->filter) : NULL;
	if (best && strlen(text) == name_without_parameters(best->name) && g_str_has_prefix(best->name, text))
		place(front, best);
}

static void add_probes(Front *front, const FrontRequest *request, const GArray *probed, Sort sort)
{
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(FrontRow));
	ARRAY_FOREACH (const FrontRow, row, probed)
		if (row->leads || sort.chosen)
			g_array_append_vals(rows, row, 1);
	bool search_decides = request->matches && !sort.chosen;
	if (!search_decides || rows->len >= MANY_PROBES)
		keep_matches(request, rows);
	if (search_decides && rows->len < MANY_PROBES)
		return;
	if (search_decides)
		place_exact_match(front, request);
	sort_rows(request, rows, sort.chosen ? sort : (Sort){.column = COLUMN_HITS});
	place_probes(front, request, rows);
}

static void add_sampled(Front *front, const FrontRequest *request, const GArray *probed, Sort sort)
{
	/* A function that the catalogue lacks has one Point for its samples, and another for its probe. */
	g_autoptr(GHashTable) probed_points = g_hash_table_new(g_str_hash, g_str_equal);
	ARRAY_FOREACH (const FrontRow, row, probed)
		g_hash_table_insert(probed_points, (void *)row->point->spec, (void *)row->point);

	const GPtrArray *ranked = cpu_shares_ranked(request->shares);
	g_autoptr(GArray) rows = g_array_sized_new(false, false, sizeof(FrontRow), ranked->len);
	for (guint i = 0; i < ranked->len; i++) {
		const CpuShare *share = ranked->pdata[i];
		const Point *point = g_hash_table_lookup(probed_points, share->point->spec) ?: share->point;
		if (request->kinds & 1U << point->kind)
			g_array_append_vals(rows, &(FrontRow){.point = point}, 1);
	}
	keep_matches(request, rows);
	if (sort.chosen)
		sort_rows(request, rows, sort);
	ARRAY_FOREACH (const FrontRow, row, rows)
		place(front, row->point);
}

Front point_front_new(const FrontRequest *request, const GArray *probed)
{
	Front front = {g_ptr_array_new(), .placed = g_hash_table_new(NULL, NULL)};
	Sort sort = request->pane->sort;
	if (point_order_is_by_text(request->pane))
		return front;
	bool by_samples = sort.chosen && sort.column >= COLUMN_CPU;
	if (by_samples)
		add_sampled(&front, request, probed, sort);
	add_probes(&front, request, probed, by_samples ? (Sort){0} : sort);
	/* A probe that lacks the chosen figure still comes before the points without any. */
	ARRAY_FOREACH (const FrontRow, row, request->matches || !sort.chosen ? NULL : probed)
		place(&front, row->point);
	if (!request->matches)
		add_sampled(&front, request, probed, (Sort){0});
	front.probes = by_samples ? 0 : front.probes;
	return front;
}
