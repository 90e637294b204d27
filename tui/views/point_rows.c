#include "tui/views/point_rows.h"

#include "engine/system/arrays.h"
#include "tui/core/view.h"

/* Its spec is its key. */
typedef struct {
	const Probe *probe;
	const Point *point;
	bool leads;
} Probed;

struct PointRows {
	Finder *finder;
	const GPtrArray *catalogue;
	size_t total;
	GHashTable *probed; /* spec to Probed */
	GArray *unlisted;   /* a Point for each probe that the catalogue lacks, such as a line */
	PointKinds kinds;
	char *query;
	bool has_all_row;
	GPtrArray *leading; /* Points */
	GPtrArray *rest;
};

PointRows *point_rows_new(void)
{
	PointRows *rows = g_new0(PointRows, 1);
	rows->finder = finder_new();
	rows->probed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	rows->unlisted = g_array_new(false, false, sizeof(Point));
	rows->leading = g_ptr_array_new();
	rows->rest = g_ptr_array_new();
	return rows;
}

void point_rows_free(PointRows *rows)
{
	if (!rows)
		return;
	finder_free(rows->finder);
	g_hash_table_unref(rows->probed);
	g_array_unref(rows->unlisted);
	g_ptr_array_unref(rows->leading);
	g_ptr_array_unref(rows->rest);
	g_free(rows->query);
	g_free(rows);
}

static gboolean is_forgotten(G_GNUC_UNUSED void *spec, void *probed, G_GNUC_UNUSED void *data)
{
	return !((Probed *)probed)->probe;
}

static void forget_probe(G_GNUC_UNUSED void *spec, void *probed, G_GNUC_UNUSED void *data)
{
	((Probed *)probed)->probe = NULL;
}

/* Returns whether any came or went. */
static bool note_probes(PointRows *rows, const Snapshot *snapshot)
{
	bool changed = false;
	g_hash_table_foreach(rows->probed, forget_probe, NULL);
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		Probed *probed = g_hash_table_lookup(rows->probed, probe->spec);
		if (!probed) {
			g_hash_table_insert(rows->probed, g_strdup(probe->spec), probed = g_new0(Probed, 1));
			changed = true;
		}
		if (!probed->probe || !probe->id)
			probed->probe = probe;
	}
	/* Unlisted points borrow their text from the store, which a new target replaces. */
	ARRAY_FOREACH (const Point, point, rows->unlisted) {
		const Probed *probed = g_hash_table_lookup(rows->probed, point->spec);
		changed |= !probed->probe || probed->probe->spec != point->spec;
	}
	return g_hash_table_foreach_remove(rows->probed, is_forgotten, NULL) || changed;
}

static void forget_point(G_GNUC_UNUSED void *spec, void *probed, G_GNUC_UNUSED void *data)
{
	((Probed *)probed)->point = NULL;
}

static void find_points(PointRows *rows, const Snapshot *snapshot)
{
	g_hash_table_foreach(rows->probed, forget_point, NULL);
	size_t missing = g_hash_table_size(rows->probed);
	for (guint i = 0; rows->catalogue && i < rows->catalogue->len; i++) {
		const PointList *list = rows->catalogue->pdata[i];
		for (size_t j = 0; missing && j < list->count; j++) {
			Probed *probed = g_hash_table_lookup(rows->probed, list->points[j].spec);
			if (probed && !probed->point) {
				probed->point = &list->points[j];
				missing--;
			}
		}
	}
	g_array_set_size(rows->unlisted, missing);
	Point *next = (Point *)rows->unlisted->data;
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		Probed *probed = g_hash_table_lookup(rows->probed, probe->spec);
		if (probed->point)
			continue;
		*next = (Point){.kind = probe->kind,
		                .name = probe->name,
		                .spec = probe->spec,
		                .module = probe->module,
		                .file = probe->file,
		                .line = probe->line};
		probed->point = next++;
		probed->leads = true;
	}
}

/* Returns whether any probe has newly joined them. */
static bool list_leading(PointRows *rows, const Snapshot *snapshot, bool gather)
{
	bool joined = false;
	g_ptr_array_set_size(rows->leading, 0);
	ARRAY_FOREACH (const Probe, probe, rows->query ? NULL : snapshot->probes) {
		Probed *probed = g_hash_table_lookup(rows->probed, probe->spec);
		joined |= gather && !probed->leads;
		probed->leads |= gather;
		if (probed->leads && probed->probe == probe)
			g_ptr_array_add(rows->leading, (void *)probed->point);
	}
	return joined;
}

static bool is_wanted(const PointList *list, PointKinds kinds)
{
	bool in_kernel = list->count && is_kernel_kind(list->points[0].kind);
	return kinds & (in_kernel ? KERNEL_POINTS : ~KERNEL_POINTS);
}

/* What compilers and runtimes add is seldom what the user came for. */
static bool is_plumbing(const Point *point)
{
	return point->name[0] == '_' || (!point->file && (g_str_equal(point->name, "frame_dummy") ||
	                                                  g_str_has_suffix(point->name, "register_tm_clones")));
}

static void list_module(PointRows *rows, const PointList *list, GHashTable *leading)
{
	g_autoptr(GPtrArray) plumbing = g_ptr_array_new();
	for (const Point *point = list->points; point < list->points + list->count; point++)
		if (!g_hash_table_contains(leading, point))
			g_ptr_array_add(is_plumbing(point) ? plumbing : rows->rest, (void *)point);
	g_ptr_array_extend(rows->rest, plumbing, NULL, NULL);
}

static void list_rest(PointRows *rows)
{
	rows->total = rows->unlisted->len;
	for (guint i = 0; rows->catalogue && i < rows->catalogue->len; i++)
		if (is_wanted(rows->catalogue->pdata[i], finder_kinds_for(rows->query, rows->kinds)))
			rows->total += ((const PointList *)rows->catalogue->pdata[i])->count;

	g_ptr_array_set_size(rows->rest, 0);
	if (rows->query) {
		PointList unlisted = {.points = (Point *)rows->unlisted->data, .count = rows->unlisted->len};
		finder_search(rows->finder, &unlisted, rows->kinds, rows->query, rows->rest);
		return;
	}
	g_autoptr(GHashTable) leading = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < rows->leading->len; i++)
		g_hash_table_add(leading, rows->leading->pdata[i]);
	for (guint i = 0; rows->catalogue && i < rows->catalogue->len; i++) {
		const PointList *list = rows->catalogue->pdata[i];
		if (is_wanted(list, rows->kinds))
			list_module(rows, list, leading);
	}
}

void point_rows_update(PointRows *rows, const Snapshot *snapshot, PointKinds kinds, const char *query,
                       bool gather)
{
	bool points_moved = note_probes(rows, snapshot) || snapshot->catalogue != rows->catalogue;
	if (snapshot->catalogue != rows->catalogue)
		finder_use(rows->finder, rows->catalogue = snapshot->catalogue);
	if (points_moved)
		find_points(rows, snapshot);

	bool new_query = g_strcmp0(query, rows->query) != 0 || kinds != rows->kinds;
	rows->kinds = kinds;
	g_free(rows->query);
	rows->query = g_strdup(query);
	if (list_leading(rows, snapshot, gather || new_query) || points_moved || new_query)
		list_rest(rows);
	rows->has_all_row = count_probes(snapshot) > 1 && rows->leading->len + rows->rest->len > 0;
}

size_t point_rows_leading(const PointRows *rows)
{
	return rows->has_all_row + rows->leading->len;
}

size_t point_rows_count(const PointRows *rows)
{
	return point_rows_leading(rows) + rows->rest->len;
}

size_t point_rows_total(const PointRows *rows)
{
	return rows->total;
}

const Point *point_rows_at(const PointRows *rows, size_t index)
{
	if (index >= point_rows_leading(rows))
		return rows->rest->pdata[index - point_rows_leading(rows)];
	return index < rows->has_all_row ? NULL : rows->leading->pdata[index - rows->has_all_row];
}

const Probe *point_rows_probe(const PointRows *rows, const Point *point)
{
	const Probed *probed = point ? g_hash_table_lookup(rows->probed, point->spec) : NULL;
	return probed ? probed->probe : NULL;
}

const Point *point_rows_point(const PointRows *rows, const Probe *probe)
{
	return ((const Probed *)g_hash_table_lookup(rows->probed, probe->spec))->point;
}
