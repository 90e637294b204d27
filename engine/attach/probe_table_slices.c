/* Takes probes off between their slices of time, while they stay attached in every other respect. */
#include "engine/attach/probe_table_parts.h"

#include "engine/system/arrays.h"
#include "engine/system/loop.h"

void probe_table_mute(ProbeTable *table, TracedProbe *probe)
{
	GArray *cost_sites = probe_table_cost_sites(table, probe);

	g_clear_pointer(&probe->slicing.cost_sites, g_array_unref);
	probe->slicing.cost_sites = cost_sites;
	ARRAY_FOREACH (const Binding, binding, probe->bindings) {
		const Backend *backend = backend_of(table, binding);

		if (binding->armed)
			backend->mute(backend->self, binding->armed);
	}
	traced_probe_clock(table->options.run, probe, loop_now_ns());
	probe->slicing.phase = SLICE_CLOSING;
	/* Calls that began before a slice do not belong to it. */
	probe->is_busy = true;
}

void probe_table_withdraw(ProbeTable *table, const GPtrArray *probes)
{
	for (guint i = 0; i < probes->len; i++) {
		TracedProbe *probe = probes->pdata[i];

		probe->slicing.phase = SLICE_OFF;
		probe->watches_returns = false;
	}
	/* The open calls go first, while nothing can yet take one of them for abandoned. */
	table->options.listener.on_applied(table->options.listener.data);
	for (guint i = 0; i < probes->len; i++)
		ARRAY_FOREACH (Binding, binding, ((TracedProbe *)probes->pdata[i])->bindings)
			binding_switch(table, binding, NULL);
	backends_commit(table);
}

void probe_table_reopen(ProbeTable *table, GArray *changes, ReadyListener ready)
{
	/* A thread that was preempted within a hit may have opened its call after the withdrawal. */
	table->options.listener.on_applied(table->options.listener.data);
	if (changes->len)
		probe_changes_apply(table, changes, false, ready);
	else
		ready.call(ready.data);
}
