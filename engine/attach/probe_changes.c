/* The probe table's use of the backends: prepares a batch of changes, commits it, and switches it on. */
#include "engine/attach/probe_table_parts.h"

#include "engine/system/arrays.h"
#include "engine/system/loop.h"
#include "symbols/error.h"

/* One change on its way. */
typedef struct {
	ProbeChange *change;
	Arming arming;
	GPtrArray *prepared; /* for each binding */
	GArray *parts;       /* Part, with what has been prepared as `armed`; or NULL */
} Pending;

const Backend *backend_of(const ProbeTable *table, const Binding *binding)
{
	if (binding->point->kind == POINT_SYSCALL)
		return &table->options.syscalls;
	return binding->image ? &table->options.user : &table->options.kernel;
}

void binding_switch(const ProbeTable *table, Binding *binding, void *successor)
{
	const Backend *backend = backend_of(table, binding);

	if (binding->armed || successor)
		backend->swap(backend->self, binding->armed, successor);
	if (binding->armed)
		backend->discard(backend->self, binding->armed);
	binding->armed = successor;
}

void traced_probe_drop_parts(const ProbeTable *table, TracedProbe *probe)
{
	ARRAY_FOREACH (Part, part, probe->parts)
		binding_switch(table, &part->binding, NULL);
	g_clear_pointer(&probe->parts, g_array_unref);
}

/* Its own Bindings and those of its Parts. */
static GPtrArray *all_bindings(const TracedProbe *probe)
{
	GPtrArray *all = g_ptr_array_new();

	ARRAY_FOREACH (Binding, binding, probe->bindings)
		g_ptr_array_add(all, binding);
	ARRAY_FOREACH (Part, part, probe->parts)
		g_ptr_array_add(all, &part->binding);
	return all;
}

GArray *probe_table_cost_sites(const ProbeTable *table, const TracedProbe *probe)
{
	if (traced_probe_is_resting(probe))
		return g_array_ref(probe->slicing.cost_sites);

	GArray *cost_sites =
		probe->shown.state == PROBE_ATTACHED ? g_array_new(FALSE, FALSE, sizeof(CostSite)) : NULL;
	g_autoptr(GPtrArray) bindings = all_bindings(probe);

	for (guint i = 0; i < bindings->len; i++) {
		const Binding *binding = bindings->pdata[i];
		const Backend *backend = backend_of(table, binding);

		if (cost_sites && binding->armed && backend->list_cost_sites)
			backend->list_cost_sites(backend->self, binding->armed, cost_sites);
	}
	if (cost_sites)
		table->options.listener.list_cost_sites(table->options.listener.data, probe, cost_sites);
	return cost_sites;
}

static void change_clear(void *change)
{
	g_clear_error(&((ProbeChange *)change)->error);
}

GArray *probe_changes_new(void)
{
	GArray *changes = g_array_new(FALSE, FALSE, sizeof(ProbeChange));

	g_array_set_clear_func(changes, change_clear);
	return changes;
}

/* A file that has been overwritten is left out once the probe is bound to a later one. */
static bool is_superseded(const TracedProbe *probe, const Binding *binding)
{
	return binding != &g_array_index(probe->bindings, Binding, probe->bindings->len - 1) && binding->image &&
	       module_has_changed(binding->image->module);
}

static bool prepare_parts(const ProbeTable *table, Pending *pending, PartsPlanning *planning, bool ends)
{
	ARRAY_FOREACH (Part, part, pending->parts) {
		if (part->is_end != ends)
			continue;
		part->binding.armed = parts_prepare(planning, &part->binding, part, &pending->change->error);
		if (!part->binding.armed)
			return false;
		if (!ends && table->options.run->has_begun)
			arming_note(pending->arming.notes, "in() does not see calls that were running before the probe");
	}
	return true;
}

static bool prepare_bindings(const ProbeTable *table, Pending *pending, PartsPlanning *planning)
{
	ProbeChange *change = pending->change;

	ARRAY_FOREACH (const Binding, binding, change->probe->bindings) {
		if (is_superseded(change->probe, binding)) {
			g_ptr_array_add(pending->prepared, NULL);
			continue;
		}
		if (binding->point->obstacle)
			return refuse(&change->error, ERROR_UNSUPPORTED, "%s", binding->point->obstacle);

		const Backend *backend = backend_of(table, binding);
		void *prepared = pending->arming.spec->end
		                     ? parts_prepare(planning, binding, NULL, &change->error)
		                     : backend->prepare(backend->self, binding, &pending->arming, &change->error);

		if (!prepared)
			return false;
		g_ptr_array_add(pending->prepared, prepared);
	}
	return true;
}

static bool prepare_points(const ProbeTable *table, Pending *pending)
{
	const GArray *bindings = pending->change->probe->bindings;
	GError **error = &pending->change->error;
	Search outcome = SEARCH_FOUND;

	if (bindings->len > 0 && spec_has_parts(pending->arming.spec)) {
		pending->parts = parts_new();
		outcome = parts_search(table->options.scope, pending->arming.spec, pending->parts, error);
	}
	if (outcome != SEARCH_FOUND)
		return outcome == SEARCH_WAITING &&
		       refuse(error, ERROR_FAILED, "a file is still being read: attach it again");

	PartsPlanning planning = {
		&table->options.user, &table->options.kernel,
		&pending->arming,     bindings->len ? &g_array_index(bindings, Binding, bindings->len - 1) : NULL,
		pending->parts,       NULL};
	/* A tracepoint runs its probes in the order in which they were prepared, and an end must come first. */
	bool ends_first = planning.begin && planning.begin->point->kind == POINT_TRACEPOINT;
	bool is_prepared = (!ends_first || prepare_parts(table, pending, &planning, true)) &&
	                   prepare_bindings(table, pending, &planning) &&
	                   (ends_first || prepare_parts(table, pending, &planning, true)) &&
	                   prepare_parts(table, pending, &planning, false);

	g_free(planning.layout);
	if (pending->parts)
		parts_note_interpreted(pending->arming.spec, pending->parts, pending->arming.notes);
	return is_prepared;
}

static bool prepare(const ProbeTable *table, Pending *pending)
{
	ProbeChange *change = pending->change;

	if (!prepare_points(table, pending) ||
	    !table->options.listener.prepare(table->options.listener.data, change->probe, &pending->arming,
	                                     &change->error))
		return false;
	if (change->required && !(pending->arming.measures & change->required))
		return refuse(&change->error, ERROR_UNSUPPORTED, "%s",
		              pending->arming.notes->len ? pending->arming.notes->str
		                                         : "it cannot have this measure");
	ARRAY_FOREACH (const Binding, binding, change->probe->bindings) {
		if (binding->point->caveat)
			arming_note(pending->arming.notes, "%s", binding->point->caveat);
	}
	if (change->probe->came_late)
		arming_note(pending->arming.notes,
		            "attached moments after its file was loaded: its first calls there may be missing");
	return true;
}

static bool check(const ProbeTable *table, const Pending *pending)
{
	ProbeChange *change = pending->change;

	for (guint i = 0; i < pending->prepared->len && !change->error; i++) {
		const Backend *backend = backend_of(table, &g_array_index(change->probe->bindings, Binding, i));

		if (pending->prepared->pdata[i])
			backend->check(backend->self, pending->prepared->pdata[i], &change->error);
	}
	ARRAY_FOREACH (const Part, part, pending->parts) {
		const Backend *backend = backend_of(table, &part->binding);

		if (!change->error)
			backend->check(backend->self, part->binding.armed, &change->error);
	}
	return !change->error;
}

/* Troubles stay in the note, because the hits that they cost stay missing. */
static void note_troubles(const ProbeTable *table, TracedProbe *probe)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	g_autoptr(GString) troubles = g_string_new(probe->troubles);
	g_autoptr(GString) coverage = g_string_new(probe->coverage);
	g_autoptr(GPtrArray) bindings = all_bindings(probe);

	for (guint i = 0; i < bindings->len; i++) {
		const Binding *binding = bindings->pdata[i];
		const Backend *backend = backend_of(table, binding);

		if (binding->armed && backend->list_troubles)
			backend->list_troubles(backend->self, binding->armed, texts);
	}
	for (guint i = 0; i < texts->len; i++) {
		arming_note(troubles, "%s", (const char *)texts->pdata[i]);
		arming_note(coverage, "%s", (const char *)texts->pdata[i]);
	}
	if (texts->len == 0)
		return;
	probe->troubles = store_text(table->options.store, troubles->str);
	probe->shown.note = probe->coverage = store_text(table->options.store, coverage->str);
}

void probe_table_note_troubles(ProbeTable *table)
{
	for (guint id = 0; id < table->by_id->len; id++)
		if (table->by_id->pdata[id])
			note_troubles(table, table->by_id->pdata[id]);
	probe_table_changed(table);
}

/* Each new Part takes over from a former one for the same point, so that nothing is missed in between. */
static void switch_parts(const ProbeTable *table, const GArray *former, const GArray *parts, bool ends)
{
	ARRAY_FOREACH (Part, part, parts) {
		if (part->is_end != ends)
			continue;

		void *prepared = g_steal_pointer(&part->binding.armed);

		ARRAY_FOREACH (Part, old, former)
			if (!part->binding.armed && old->is_end == ends && old->binding.image == part->binding.image &&
			    g_str_equal(old->binding.point->spec, part->binding.point->spec))
				part->binding.armed = g_steal_pointer(&old->binding.armed);
		binding_switch(table, &part->binding, prepared);
	}
}

/*
 * Hooks on one instruction run in the order in which they came on. So `f .. f` ends one span before it begins
 * the next, and `f if in(f)` is true only for a recursive call.
 */
static void switch_on(ProbeTable *table, const Pending *pending)
{
	TracedProbe *probe = pending->change->probe;

	switch_parts(table, probe->parts, pending->parts, true);
	for (guint i = 0; i < probe->bindings->len; i++)
		binding_switch(table, &g_array_index(probe->bindings, Binding, i), pending->prepared->pdata[i]);
	switch_parts(table, probe->parts, pending->parts, false);
	traced_probe_drop_parts(table, probe);
	probe->parts = array_ref(pending->parts);
	traced_probe_set_spec(table->options.store, probe, (Spec *)pending->arming.spec);
	traced_probe_settle_values(table->options.store, probe, &pending->arming);
	if (probe->troubles)
		arming_note(pending->arming.notes, "%s", probe->troubles);
	probe->coverage =
		pending->arming.notes->len ? store_text(table->options.store, pending->arming.notes->str) : NULL;
	probe->watches_returns = pending->arming.watches_returns;
	table->has_opened_calls |= probe->watches_returns;
	probe->shown.measures = pending->arming.measures;
	traced_probe_clock(table->options.run, probe, loop_now_ns());
	probe->is_over_budget_by_choice |= probe->shown.state == PROBE_PAUSED;
	probe->shown.state = PROBE_ATTACHED;
	if (probe->slicing.phase != SLICE_NONE)
		probe->slicing.phase = SLICE_OPEN;
	probe->shown.note = probe->coverage;
	probe->shown.sites = store_text(table->options.store, pending->arming.sites->str);
	note_troubles(table, probe);
}

static void give_up(const ProbeTable *table, const Pending *pending)
{
	TracedProbe *probe = pending->change->probe;

	for (guint i = 0; i < pending->prepared->len; i++) {
		const Backend *backend = backend_of(table, &g_array_index(probe->bindings, Binding, i));

		if (pending->prepared->pdata[i])
			backend->discard(backend->self, pending->prepared->pdata[i]);
	}
	ARRAY_FOREACH (const Part, part, pending->parts) {
		const Backend *backend = backend_of(table, &part->binding);

		if (part->binding.armed)
			backend->discard(backend->self, part->binding.armed);
	}
	/* It has been attached before. */
	if (probe->shown.sites)
		return;
	traced_probe_set_spec(table->options.store, probe, (Spec *)pending->arming.spec);
	probe->shown.measures = pending->change->measures | MEASURE_COUNT;
	probe->shown.state = PROBE_FAILED;
	probe->shown.note = store_text(table->options.store, pending->change->error->message);
}

static void detach(const ProbeTable *table, TracedProbe *probe)
{
	ARRAY_FOREACH (Binding, binding, probe->bindings)
		binding_switch(table, binding, NULL);
	traced_probe_drop_parts(table, probe);
	traced_probe_clock(table->options.run, probe, loop_now_ns());
	if (probe->shown.state != PROBE_ATTACHED)
		probe->shown.note = probe->coverage;
	probe->shown.state = PROBE_DETACHED;
	probe->slicing.phase = SLICE_NONE;
	probe->watches_returns = false;
	probe->is_busy = false;
	probe->is_over_budget_by_choice = false;
}

void backends_commit(const ProbeTable *table)
{
	table->options.user.commit(table->options.user.self);
	table->options.kernel.commit(table->options.kernel.self);
}

static void pending_clear(void *data)
{
	Pending *pending = data;

	g_string_free(pending->arming.notes, TRUE);
	g_string_free(pending->arming.sites, TRUE);
	g_ptr_array_unref(pending->prepared);
	g_clear_pointer(&pending->parts, g_array_unref);
}

bool probe_changes_apply(ProbeTable *table, GArray *changes, bool may_be_cancelled, ReadyListener ready)
{
	Progress *progress = table->options.progress;
	g_autoptr(GArray) pendings = g_array_new(FALSE, FALSE, sizeof(Pending));

	if (changes->len == 0)
		return true;
	if (may_be_cancelled)
		progress_begin(progress);
	progress_stage(progress, "preparing probes", changes->len);
	g_array_set_clear_func(pendings, pending_clear);
	ARRAY_FOREACH (ProbeChange, change, changes) {
		progress_advance(progress, 1);
		if (!change->measures) {
			detach(table, change->probe);
			continue;
		}

		Pending pending = {
			.change = change,
			.arming = {.probe = change->probe->id,
		               .measures = change->measures | MEASURE_COUNT,
		               .required = change->required,
		               .spec = change->spec ? change->spec : change->probe->spec,
		               .is_busy = change->probe->is_busy,
		               .notes = g_string_new(NULL),
		               .sites = g_string_new(NULL)},
			.prepared = g_ptr_array_new(),
		};

		if (!progress_is_cancelled(progress))
			prepare(table, &pending);
		g_array_append_val(pendings, pending);
	}
	backends_commit(table);

	bool is_cancelled = progress_end(progress);

	if (ready.call)
		ready.call(ready.data);
	ARRAY_FOREACH (const Pending, pending, pendings) {
		if (is_cancelled && !pending->change->error)
			g_set_error_literal(&pending->change->error, PROBETOP_ERROR, ERROR_FAILED, "cancelled");
		if (check(table, pending))
			switch_on(table, pending);
		else
			give_up(table, pending);
	}
	backends_commit(table);
	table->options.listener.on_applied(table->options.listener.data);
	probe_table_changed(table);
	return !is_cancelled;
}

void probe_table_apply(ProbeTable *table, GArray *changes)
{
	probe_changes_apply(table, changes, false, (ReadyListener){0});
}

bool probe_table_apply_unless_cancelled(ProbeTable *table, GArray *changes)
{
	return probe_changes_apply(table, changes, true, (ReadyListener){0});
}
