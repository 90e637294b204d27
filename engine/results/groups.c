#include "engine/results/groups.h"

#include "engine/results/figures.h"
#include "engine/system/arrays.h"

/* The group's rows as the whole probe's. */
static Interval *lift(const Interval *grouped, Owner owner, const GroupKey *key, GArray *slowest)
{
	GArray *rows = rows_new();

	ROWS_FOREACH (row, rows_of_group(grouped ? grouped->rows : NULL, owner, key)) {
		Row whole = *row;

		whole.key.group = NULL;
		g_array_append_val(rows, whole);
	}
	return interval_new((Interval){.rows = rows, .slowest = slowest});
}

static bool is_in_group(const Event *event, const GroupKey *key)
{
	return g_strcmp0(event->group, key->json) == 0;
}

Probe probe_of_group(const Snapshot *snapshot, const Probe *probe, const GroupKey *key)
{
	Owner owner = probe_owner(probe);
	GArray *slowest = slow_calls_new();

	ARRAY_FOREACH (const SlowCall, call, probe->latency ? probe->latency->slowest : NULL)
		if (is_in_group(&call->event, key))
			slow_calls_add(slowest, &(SlowCall){call->event, call->path, owner, NULL});
	ARRAY_FOREACH (const SlowCall, call, probe->explained)
		if (is_in_group(&call->event, key))
			slow_calls_add(slowest,
			               &(SlowCall){call->event, call->path, explained_owner(probe), call->explanation});

	g_autoptr(Interval) total = lift(snapshot->grouped, owner, key, slowest);
	g_autoptr(Interval) recent = lift(snapshot->recent_grouped, owner, key, NULL);
	g_autoptr(Totals) totals = totals_new();
	Probe part = probe_share(probe);

	g_clear_pointer(&part.open, g_array_unref);
	g_clear_pointer(&part.inside, g_array_unref);
	g_clear_pointer(&part.groups, g_array_unref);
	if (part.latency)
		memset(part.latency->trend_ns, 0, sizeof(part.latency->trend_ns));
	totals_add(totals, total, recent);
	figures_fill_probe(&part, totals, NULL);
	part.attached_ns = probe->attached_ns;
	part.recent_ns = probe->recent_ns;
	part.estimated.off_ns = probe->estimated.off_ns;
	part.recent_estimated.off_ns = probe->recent_estimated.off_ns;
	return part;
}

typedef struct {
	const Probe *probe;
	const GroupKey *key;
} Chosen;

static bool is_shown(const Event *event, const void *data)
{
	const Chosen *chosen = data;

	return event->probe != probe_event_name(chosen->probe) || is_in_group(event, chosen->key);
}

Snapshot *snapshot_of_group(const Snapshot *whole, const Probe *probe, const GroupKey *key)
{
	Snapshot *part = snapshot_share(whole);

	part->timeline =
		timeline_filter(whole->timeline, is_shown, &(Chosen){probe, key}, timeline_evicted(whole->timeline));
	ARRAY_FOREACH (Probe, each, part->probes) {
		if (probe_id(each) == probe_id(probe)) {
			probe_clear(each);
			*each = probe_of_group(whole, probe, key);
		}
	}
	return part;
}

GHashTable *probe_group_labels(const Probe *probe)
{
	GHashTable *labels = g_hash_table_new(g_str_hash, g_str_equal);

	ARRAY_FOREACH (const Group, group, probe->groups)
		g_hash_table_insert(labels, (char *)group->key->json, (char *)group->key->label);
	return labels;
}
