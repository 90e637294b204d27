#include "tui/core/narrowing.h"

#include "engine/results/baseline.h"
#include "engine/results/groups.h"
#include "engine/system/arrays.h"

typedef struct {
	Snapshot *source;
	Snapshot *part; /* NULL if the source lacks the group */
} Narrowed;

struct Narrowing {
	Store *store; /* of the key */
	const GroupKey *key;
	char *probe_id;
	Narrowed figures;
	Narrowed events;
	Narrowed baseline;
};

Narrowing *narrowing_new(void)
{
	return g_new0(Narrowing, 1);
}

static void narrowed_clear(Narrowed *narrowed)
{
	g_clear_pointer(&narrowed->part, snapshot_unref);
	g_clear_pointer(&narrowed->source, snapshot_unref);
}

static void narrowing_clear(Narrowing *narrowing)
{
	narrowed_clear(&narrowing->figures);
	narrowed_clear(&narrowing->events);
	narrowed_clear(&narrowing->baseline);
	group_key_unref(g_steal_pointer(&narrowing->key));
	g_clear_pointer(&narrowing->store, store_unref);
	g_clear_pointer(&narrowing->probe_id, g_free);
}

void narrowing_free(Narrowing *narrowing)
{
	narrowing_clear(narrowing);
	g_free(narrowing);
}

void narrowing_select(Console *console, const GroupKey *key)
{
	Narrowing *narrowing = console->narrowing;
	if (key == narrowing->key && (!key || g_strcmp0(narrowing->probe_id, console->selected_id) == 0))
		return;
	narrowing_clear(narrowing);
	if (key)
		*narrowing = (Narrowing){store_ref(console->shown->store), group_key_ref(key),
		                         .probe_id = g_strdup(console->selected_id)};
	console_changed(console);
}

const GroupKey *narrowing_group(const Console *console, const Probe *probe)
{
	const Narrowing *narrowing = console->narrowing;
	return !probe || g_strcmp0(probe_id(probe), narrowing->probe_id) == 0 ? narrowing->key : NULL;
}

static const Probe *grouped_probe(const Console *console)
{
	const Narrowing *narrowing = console->narrowing;
	return narrowing->store == console->shown->store ? find_probe(console->shown, narrowing->probe_id) : NULL;
}

static Snapshot *narrow_figures(const Snapshot *whole, const Probe *probe, const GroupKey *key)
{
	g_autoptr(Snapshot) without_events = snapshot_share(whole);
	return snapshot_of_group(without_events, probe, key);
}

Snapshot *narrowing_snapshot(Console *console, bool with_events)
{
	Narrowing *narrowing = console->narrowing;
	Narrowed *narrowed = with_events ? &narrowing->events : &narrowing->figures;
	const Probe *probe = grouped_probe(console);
	if (!probe)
		return console->shown;
	if (narrowed->source != console->shown) {
		narrowed_clear(narrowed);
		narrowed->source = snapshot_ref(console->shown);
		narrowed->part =
			(with_events ? snapshot_of_group : narrow_figures)(console->shown, probe, narrowing->key);
	}
	return narrowed->part;
}

Snapshot *narrowing_baseline(Console *console)
{
	Narrowing *narrowing = console->narrowing;
	Narrowed *narrowed = &narrowing->baseline;
	const Probe *probe = grouped_probe(console);
	if (!probe || !console->baseline)
		return console->baseline;
	if (narrowed->source == console->baseline)
		return narrowed->part;
	narrowed_clear(narrowed);
	narrowed->source = snapshot_ref(console->baseline);

	/* A baseline from a file has keys of its own. */
	const Probe *former = baseline_probe(console->baseline, probe);
	ARRAY_FOREACH (const Group, group, former ? former->groups : NULL) {
		if (!narrowed->part && g_str_equal(group->key->json, narrowing->key->json))
			narrowed->part = narrow_figures(console->baseline, former, group->key);
	}
	return narrowed->part;
}
