#include "engine/measures/groups.h"

#include "engine/system/arrays.h"

typedef struct {
	const GroupKey *key;
	uint64_t weight;  /* its hits, halved whenever room is made */
	uint64_t seen_in; /* the last refresh at which it was counted or was in the kernel's table */
} Known;

/* Hits can be counted under an id for a while after it has left the kernel's table. */
#define FORGETTING_REFRESHES 3

struct GroupTable {
	Programs *programs;
	Plans *plans;
	GHashTable *by_id; /* Known */
	uint64_t refresh;
	guint in_kernel; /* about */
	uint64_t heavy;  /* while room is made: the weight that a group must exceed to stay */
};

static void known_free(void *known)
{
	group_key_unref(((Known *)known)->key);
	g_free(known);
}

GroupTable *group_table_new(Programs *programs, Plans *plans)
{
	GroupTable *table = g_new(GroupTable, 1);

	*table = (GroupTable){programs, plans, .by_id = g_hash_table_new_full(NULL, NULL, NULL, known_free)};
	programs_settings(programs)->group_tallies_allowed = programs_table_limit(TALLIES_MAX) / 4 * 3;
	return table;
}

void group_table_free(GroupTable *table)
{
	if (table)
		g_hash_table_unref(table->by_id);
	g_free(table);
}

static const GroupKey *read_key(const GroupTable *table, uint64_t id)
{
	struct group group;
	struct group_string strings[GROUP_KEYS];
	const char *texts[GROUP_KEYS] = {NULL};

	if (map_lookup(programs_map(table->programs, "groups"), &id, &group) != 0)
		return NULL;
	for (uint64_t i = 0; i < GROUP_KEYS; i++) {
		if (!plans_key_is_string(table->plans, group.plan, i))
			continue;
		if (map_lookup(programs_map(table->programs, "group_strings"), &(struct group_string_key){id, i},
		               &strings[i]) != 0)
			return NULL;
		texts[i] = strings[i].bytes;
	}
	return plans_group_key(table->plans, &group, texts);
}

static Known *learn(GroupTable *table, uint64_t id)
{
	Known *known = g_hash_table_lookup(table->by_id, GSIZE_TO_POINTER(id));
	const GroupKey *key = known || !id ? NULL : read_key(table, id);

	if (key) {
		known = g_new0(Known, 1);
		known->key = group_key_ref(key);
		g_hash_table_insert(table->by_id, GSIZE_TO_POINTER(id), known);
		table->in_kernel++;
	}
	if (known)
		known->seen_in = table->refresh;
	return known;
}

const GroupKey *group_table_find(GroupTable *table, uint64_t id, uint64_t hits)
{
	Known *known = learn(table, id);

	if (!known)
		return NULL;
	known->weight += hits;
	return known->key;
}

static void list_weight(G_GNUC_UNUSED void *id, void *known, void *weights)
{
	g_array_append_val(weights, ((const Known *)known)->weight);
}

static int compare_weights(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* The strings go first: once the group has gone, the kernel side may bring it back with them. */
static void evict_if_light(void *data, const void *id, G_GNUC_UNUSED const void *group)
{
	GroupTable *table = data;
	const Known *known = learn(table, *(const uint64_t *)id);

	if (known && known->weight > table->heavy)
		return;
	for (uint64_t i = 0; i < GROUP_KEYS; i++)
		if (plans_key_is_string(table->plans, ((const struct group *)group)->plan, i))
			map_delete(programs_map(table->programs, "group_strings"),
			           &(struct group_string_key){*(const uint64_t *)id, i});
	map_delete(programs_map(table->programs, "groups"), id);
	table->in_kernel -= table->in_kernel > 0;
}

static gboolean fade(G_GNUC_UNUSED void *id, void *value, void *table)
{
	Known *known = value;

	known->weight /= 2;
	return known->seen_in + FORGETTING_REFRESHES < ((const GroupTable *)table)->refresh;
}

void group_table_age(GroupTable *table)
{
	volatile struct settings *settings = programs_settings(table->programs);
	guint room = programs_table_limit(GROUPS_MAX);

	if (settings->groups_are_full || table->in_kernel > room / 2) {
		g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(uint64_t));

		g_hash_table_foreach(table->by_id, list_weight, weights);
		g_array_sort(weights, compare_weights);
		table->heavy = weights->len > room / 4 ? g_array_index(weights, uint64_t, room / 4) : 0;
		map_walk(programs_map(table->programs, "groups"), sizeof(uint64_t), sizeof(struct group),
		         evict_if_light, table);
		g_hash_table_foreach_remove(table->by_id, fade, table);
		settings->groups_are_full = false;
	}
	table->refresh++;
}
