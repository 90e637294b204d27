#include "tui/views/probe_rows.h"

#include "engine/system/arrays.h"
#include "tui/core/view.h"

#define LEADERS 20

/* What is remembered about a grouped probe. */
typedef struct {
	OrderedGroups ordered;
	Fold fold;
	bool is_seen;
} Grouping;

/* A probe's row and those beneath it. Only points with groups, or with several probes, have sections. */
typedef struct {
	size_t first;
	size_t point_index;
	const Probe *probe;
	const Grouping *grouping; /* or NULL */
	uint64_t key;
	size_t leaders;
	size_t kept_rank; /* of a group that is listed after the leaders; 0 if there is none */
	Group more;
	size_t more_count;
	Group ungrouped;
} Section;

struct ProbeRows {
	const PointRows *points;
	GHashTable *groupings; /* a probe's id to Grouping */
	GArray *sections;      /* Section, in the order of their rows */
	size_t added;          /* rows, beyond one for each point */
};

static void grouping_free(void *grouping)
{
	ordered_groups_clear(&((Grouping *)grouping)->ordered);
	g_free(grouping);
}

ProbeRows *probe_rows_new(void)
{
	ProbeRows *rows = g_new0(ProbeRows, 1);
	rows->groupings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, grouping_free);
	rows->sections = g_array_new(false, false, sizeof(Section));
	return rows;
}

void probe_rows_free(ProbeRows *rows)
{
	if (!rows)
		return;
	g_hash_table_unref(rows->groupings);
	g_array_unref(rows->sections);
	g_free(rows);
}

static Grouping *grouping_of(ProbeRows *rows, const Probe *probe)
{
	Grouping *grouping = g_hash_table_lookup(rows->groupings, probe_id(probe));
	if (!grouping)
		g_hash_table_insert(rows->groupings, g_strdup(probe_id(probe)), grouping = g_new0(Grouping, 1));
	return grouping;
}

void probe_rows_fold(ProbeRows *rows, const Probe *probe, Fold fold)
{
	grouping_of(rows, probe)->fold = fold;
}

static size_t section_length(const Section *section)
{
	return 1 + section->leaders + (section->kept_rank > 0) + (section->more_count > 0) +
	       (section->ungrouped.hits > 0);
}

static void leave_out(Section *section, size_t rank)
{
	const Group *group = ordered_groups_at(&section->grouping->ordered, rank);
	section->more.hits -= group->hits;
	section->more.recent_hits -= group->recent_hits;
	section->more_count--;
}

static void list_groups(Section *section, GroupListing listing)
{
	const Probe *probe = section->probe;
	const OrderedGroups *ordered = &section->grouping->ordered;
	size_t count = probe->groups->len;
	section->ungrouped.hits = probe->hits - MIN(ordered->hits, probe->hits);
	section->ungrouped.recent_hits = probe->recent_hits - MIN(ordered->recent_hits, probe->recent_hits);
	section->leaders = section->grouping->fold == FOLD_OPEN || count <= LEADERS + 1 ? count : LEADERS;
	if (section->leaders == count)
		return;
	section->more = (Group){.hits = ordered->hits, .recent_hits = ordered->recent_hits};
	section->more_count = count;
	for (size_t rank = 0; rank < section->leaders; rank++)
		leave_out(section, rank);
	if (!listing.kept || g_strcmp0(listing.kept_in, probe_id(probe)) != 0)
		return;
	size_t rank = 0;
	while (rank < count && ordered_groups_at(ordered, rank)->key != listing.kept)
		rank++;
	if (rank >= section->leaders && rank < count)
		leave_out(section, section->kept_rank = rank);
}

static void add_section(ProbeRows *rows, size_t point_index, const Probe *probe, GroupListing listing)
{
	Section section = {point_index + rows->added, point_index, probe,
	                   .key = key_add_text(0, probe_id(probe))};
	if (probe->groups) {
		Grouping *grouping = grouping_of(rows, probe);
		grouping->is_seen = true;
		section.grouping = grouping;
		if (grouping->fold != FOLD_CLOSED) {
			ordered_groups_update(&grouping->ordered, probe->groups,
			                      group_order_suits(listing.order, probe) ? listing.order : ORDER_HITS);
			grouping->ordered.reversed = listing.reversed;
			list_groups(&section, listing);
		}
	}
	rows->added += section_length(&section) - 1;
	g_array_append_val(rows->sections, section);
}

static gboolean is_gone(G_GNUC_UNUSED void *id, void *value, G_GNUC_UNUSED void *data)
{
	Grouping *grouping = value;
	bool was_seen = grouping->is_seen;
	grouping->is_seen = false;
	return !was_seen;
}

/* Points to their Probes, for those that need sections. */
static GHashTable *find_sectioned(const PointRows *points, const Snapshot *snapshot)
{
	GHashTable *sectioned = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		if (probe->id || probe->groups)
			g_hash_table_insert(sectioned, (void *)point_rows_point(points, probe), g_ptr_array_new());
	}
	ARRAY_FOREACH (const Probe, probe, g_hash_table_size(sectioned) ? snapshot->probes : NULL) {
		GPtrArray *probes = g_hash_table_lookup(sectioned, point_rows_point(points, probe));
		if (probes)
			g_ptr_array_add(probes, (void *)probe);
	}
	return sectioned;
}

static int compare_ids(const void *left, const void *right)
{
	return g_strcmp0((*(const Probe *const *)left)->id, (*(const Probe *const *)right)->id);
}

void probe_rows_update(ProbeRows *rows, const PointRows *points, const Snapshot *snapshot,
                       GroupListing listing)
{
	g_autoptr(GHashTable) sectioned = find_sectioned(points, snapshot);
	guint left = g_hash_table_size(sectioned);
	rows->points = points;
	rows->added = 0;
	g_array_set_size(rows->sections, 0);
	for (size_t index = 0; left && index < point_rows_count(points); index++) {
		GPtrArray *probes = g_hash_table_lookup(sectioned, point_rows_at(points, index));
		if (!probes)
			continue;
		left--;
		g_ptr_array_sort(probes, compare_ids);
		for (guint i = 0; i < probes->len; i++) {
			rows->added += i > 0;
			add_section(rows, index, probes->pdata[i], listing);
		}
	}
	g_hash_table_foreach_remove(rows->groupings, is_gone, NULL);
}

size_t probe_rows_count(const ProbeRows *rows)
{
	return point_rows_count(rows->points) + rows->added;
}

size_t probe_rows_index_of(const ProbeRows *rows, size_t point_index)
{
	size_t index = point_index;
	ARRAY_FOREACH (const Section, section, rows->sections) {
		if (section->point_index < point_index)
			index = section->first + section_length(section) + (point_index - section->point_index - 1);
	}
	return index;
}

/* The last one that starts at or before the row; or NULL. */
static const Section *section_before(const ProbeRows *rows, size_t index)
{
	guint low = 0;
	for (guint high = rows->sections->len; low < high;) {
		guint middle = (low + high) / 2;
		if (g_array_index(rows->sections, Section, middle).first <= index)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &g_array_index(rows->sections, Section, low - 1) : NULL;
}

static void describe_beneath(const Section *section, size_t place, ProbeRow *row)
{
	size_t listed = section->leaders + (section->kept_rank > 0);
	if (place < listed) {
		row->kind = ROW_GROUP;
		row->rank = place < section->leaders ? place : section->kept_rank;
		row->group = *ordered_groups_at(&section->grouping->ordered, row->rank);
	} else if (place == listed && section->more_count) {
		row->kind = ROW_MORE;
		row->rank = section->more_count;
		row->group = section->more;
	} else {
		row->kind = ROW_UNGROUPED;
		row->group = section->ungrouped;
	}
	row->key += (uintptr_t)row->group.key + row->kind;
}

ProbeRow probe_rows_at(const ProbeRows *rows, size_t index)
{
	const Section *section = section_before(rows, index);
	size_t end = section ? section->first + section_length(section) : 0;
	if (index >= end) {
		const Point *point =
			point_rows_at(rows->points, section ? section->point_index + 1 + (index - end) : index);
		if (point == &IDLE_PROBES)
			return (ProbeRow){ROW_IDLE, .rank = point_rows_idle(rows->points), .head = index,
			                  .key = ROW_IDLE};
		return (ProbeRow){point ? ROW_POINT : ROW_ALL, point, point_rows_probe(rows->points, point),
		                  .head = index, .key = key_add_text(0, point ? point->spec : NULL)};
	}
	ProbeRow row = {ROW_POINT,
	                point_rows_at(rows->points, section->point_index),
	                section->probe,
	                .head = section->first,
	                .is_last = index + 1 == end,
	                .fold = section->grouping ? section->grouping->fold : FOLD_LEADERS,
	                .key = section->key};
	if (index > section->first)
		describe_beneath(section, index - section->first - 1, &row);
	return row;
}
