/* What the files behind probe_table.h share. */
#pragma once

#include "engine/attach/parts.h"
#include "engine/attach/probe_table.h"

struct ProbeTable {
	ProbeTableOptions options;
	GPtrArray *by_id;
	GHashTable *by_spec;    /* by probe_id() */
	GPtrArray *further;     /* the probes that are not their points' first */
	GHashTable *newly_busy; /* ids */
	GSource *relief;
	guint first_free_id; /* none below it is free */
	bool has_opened_calls;
};

void traced_probe_set_spec(Store *store, TracedProbe *probe, Spec *spec);
/* Shows what has come of its groups and its histogram, now that it is attached. */
void traced_probe_settle_values(Store *store, TracedProbe *probe, const Arming *arming);
/* Makes `successor` fire in place of what the binding has armed, which is freed. Either may be NULL. */
void binding_switch(const ProbeTable *table, Binding *binding, void *successor);
/* Mutes and frees its Parts. */
void traced_probe_drop_parts(const ProbeTable *table, TracedProbe *probe);
const Backend *backend_of(const ProbeTable *table, const Binding *binding);
void backends_commit(const ProbeTable *table);
bool probe_changes_apply(ProbeTable *table, GArray *changes, bool may_be_cancelled, ReadyListener ready);
