#include "tui/views/point_rows.h"

#include "engine/system/arrays.h"
#include "tui/views/point_order.h"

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
	Sort sort;
	CpuShares *shares;
	GPtrArray *candidates; /* the Points of those kinds, or the search's matches */
	Front front;
	GPtrArray *rest; /* the candidates that are not in front */
};

PointRows *point_rows_new(void)
{
	PointRows *rows = g_new0(PointRows, 1);
	rows->finder = finder_new();
	rows->probed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	rows->unlisted = g_array_new(false, false, sizeof(Point));
	rows->shares = cpu_shares_new();
	rows->candidates = g_ptr_array_new();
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
	cpu_shares_free(rows->shares);
	g_ptr_array_unref(rows->candidates);
	point_front_clear(&rows->front);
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

/* FrontRows, in the snapshot's order. */
static GArray *list_probed(PointRows *rows, const Snapshot *snapshot, bool gathers)
{
	GArray *listed = g_array_new(false, false, sizeof(FrontRow));
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		Probed *probed = g_hash_table_lookup(rows->probed, probe->spec);
		probed->leads |= gathers;
		if (probed->probe == probe)
			g_array_append_vals(listed, &(FrontRow){probed->point, probe, .leads = probed->leads}, 1);
	}
	return listed;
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

static void list_module(PointRows *rows, const PointList *list)
{
	g_autoptr(GPtrArray) plumbing = g_ptr_array_new();
	for (const Point *point = list->points; point < list->points + list->count; point++)
		g_ptr_array_add(is_plumbing(point) ? plumbing : rows->candidates, (void *)point);
	g_ptr_array_extend(rows->candidates, plumbing, NULL, NULL);
}

/* Only the samples know of interpreted functions, which are what their program's author will look for. */
static void put_interpreted_matches_first(PointRows *rows, const Pane *pane)
{
	const GPtrArray *ranked = cpu_shares_ranked(rows->shares);
	int found = 0;
	for (guint i = 0; i < ranked->len && rows->kinds & 1U << POINT_FUNCTION; i++) {
		const CpuShare *share = ranked->pdata[i];
		if (share->frame->language && filter_matches(pane->filter, share->frame->function))
			g_ptr_array_insert(rows->candidates, found++, (void *)share->point);
	}
}

static void list_candidates(PointRows *rows, const Pane *pane)
{
	rows->total = rows->unlisted->len;
	for (guint i = 0; rows->catalogue && i < rows->catalogue->len; i++)
		if (is_wanted(rows->catalogue->pdata[i], finder_kinds_for(rows->query, rows->kinds)))
			rows->total += ((const PointList *)rows->catalogue->pdata[i])->count;

	g_ptr_array_set_size(rows->candidates, 0);
	PointList unlisted = {.points = (Point *)rows->unlisted->data, .count = rows->unlisted->len};
	if (rows->query) {
		finder_search(rows->finder, &unlisted, rows->kinds, rows->query, rows->candidates);
		put_interpreted_matches_first(rows, pane);
	}
	for (guint i = 0; !rows->query && rows->catalogue && i < rows->catalogue->len; i++)
		if (is_wanted(rows->catalogue->pdata[i], rows->kinds))
			list_module(rows, rows->catalogue->pdata[i]);
	if (!point_order_is_by_text(pane))
		return;
	if (!rows->query)
		list_module(rows, &unlisted);
	point_order_by_text(pane, rows->candidates);
}

static gboolean is_missing_from(void *point, G_GNUC_UNUSED void *value, void *set)
{
	return !g_hash_table_contains(set, point);
}

static bool has_same_points(const Front *a, const Front *b)
{
	return g_hash_table_size(a->placed) == g_hash_table_size(b->placed) &&
	       !g_hash_table_find(a->placed, is_missing_from, b->placed);
}

static void list_rest(PointRows *rows)
{
	bool has_front = g_hash_table_size(rows->front.placed) > 0;
	guint count = 0;
	g_ptr_array_set_size(rows->rest, (int)rows->candidates->len);
	for (guint i = 0; i < rows->candidates->len; i++)
		if (!has_front || !g_hash_table_contains(rows->front.placed, rows->candidates->pdata[i]))
			rows->rest->pdata[count++] = rows->candidates->pdata[i];
	g_ptr_array_set_size(rows->rest, (int)count);
}

static bool is_same_sort(Sort a, Sort b)
{
	return a.chosen == b.chosen && a.reversed == b.reversed && a.column == b.column;
}

void point_rows_update(PointRows *rows, Pane *pane, PointListing listing)
{
	const Snapshot *snapshot = pane->snapshot;
	const char *query = pane->filter ? filter_text(pane->filter) : NULL;
	bool points_moved = note_probes(rows, snapshot) || snapshot->catalogue != rows->catalogue;
	points_moved |= cpu_shares_update(rows->shares, pane);
	if (snapshot->catalogue != rows->catalogue)
		finder_use(rows->finder, rows->catalogue = snapshot->catalogue);
	if (points_moved)
		find_points(rows, snapshot);

	bool is_new = g_strcmp0(query, rows->query) != 0 || listing.kinds != rows->kinds ||
	              !is_same_sort(pane->sort, rows->sort);
	rows->kinds = listing.kinds;
	rows->sort = pane->sort;
	g_free(rows->query);
	rows->query = g_strdup(query);
	if (points_moved || is_new)
		list_candidates(rows, pane);
	else if (listing.holds)
		return;

	g_autoptr(GArray) probed = list_probed(rows, snapshot, listing.gathers || is_new);
	Front former = rows->front;
	rows->front =
		point_front_new(&(FrontRequest){pane, rows->shares, rows->kinds, query ? rows->candidates : NULL,
	                                    listing.kept, listing.unfolded},
	                    probed);
	if (points_moved || is_new || !has_same_points(&former, &rows->front))
		list_rest(rows);
	point_front_clear(&former);
	rows->has_all_row = count_probes(snapshot) > 1 && rows->front.points->len + rows->rest->len > 0;
}

const CpuShares *point_rows_shares(const PointRows *rows)
{
	return rows->shares;
}

size_t point_rows_idle(const PointRows *rows)
{
	return rows->front.idle;
}

size_t point_rows_matches(const PointRows *rows)
{
	return rows->candidates->len;
}

size_t point_rows_leading(const PointRows *rows)
{
	return rows->has_all_row + (rows->query ? 0 : rows->front.probes);
}

size_t point_rows_count(const PointRows *rows)
{
	return rows->has_all_row + rows->front.points->len + rows->rest->len;
}

size_t point_rows_total(const PointRows *rows)
{
	return rows->total;
}

const Point *point_rows_at(const PointRows *rows, size_t index)
{
	const GPtrArray *front = rows->front.points;
	if (index < rows->has_all_row)
		return NULL;
	index -= rows->has_all_row;
	return index < front->len ? front->pdata[index] : rows->rest->pdata[index - front->len];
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
