#include "engine/attach/restart.h"

#include "engine/attach/probe_table_parts.h"
#include "engine/system/arrays.h"

/* The kernel side keeps everything under a probe's id, so one with a new id inherits nothing. NULL if none is
 * left. */
static TracedProbe *replace(ProbeTable *table, TracedProbe *former)
{
	g_autoptr(GArray) bindings = g_array_copy(former->bindings);
	const char *id = former->shown.id;
	Probe shown = former->shown;
	TracedProbe *probe = NULL;

	ARRAY_FOREACH (const Binding, binding, bindings)
		point_list_ref(binding->owner);
	probe_table_remove(table, former);
	ARRAY_FOREACH (const Binding, binding, bindings) {
		Point listed = *binding->point;

		listed.name = shown.name;
		listed.spec = shown.spec;
		probe = probe_table_bind(table, &(Match){.image = binding->image, .points = binding->owner},
		                         binding->point, &listed, id);
		point_list_unref(binding->owner);
	}
	return probe;
}

static void detach_all(ProbeTable *table, const GArray *changes)
{
	g_autoptr(GArray) detachments = probe_changes_new();

	ARRAY_FOREACH (const ProbeChange, change, changes)
		g_array_append_vals(detachments, &(ProbeChange){.probe = change->probe}, 1);
	probe_table_apply(table, detachments);
}

void restart_probes(ProbeTable *table, Notices *notices, const GArray *changes)
{
	g_autoptr(GArray) attachments = probe_changes_new();

	if (changes->len == 0)
		return;
	detach_all(table, changes);
	ARRAY_FOREACH (const ProbeChange, change, changes) {
		ProbeChange again = *change;
		const char *name = change->probe->shown.name;

		table->options.listener.on_restart(table->options.listener.data, change->probe);
		again.probe = replace(table, change->probe);
		if (again.probe)
			g_array_append_val(attachments, again);
		else
			notices_add(notices, NOTICE_ERROR,
			            "%s is detached, since there are too many probes: clear the results", name);
	}
	probe_table_apply(table, attachments);
	ARRAY_FOREACH (const ProbeChange, change, attachments) {
		if (change->error)
			notices_add(notices, NOTICE_WARNING, "cannot attach %s: %s", change->probe->shown.name,
			            change->error->message);
	}
}
