#include "engine/attach/probe_table_parts.h"

#include "engine/system/arrays.h"
#include "engine/system/loop.h"

/* Probes that grow busy together are changed together. */
#define RELIEF_DELAY_NS (10 * NS_PER_MS)

bool traced_probe_is_resting(const TracedProbe *probe)
{
	return probe->slicing.phase == SLICE_CLOSING || probe->slicing.phase == SLICE_OFF;
}

void traced_probe_clock(const RunState *run, TracedProbe *probe, uint64_t now_ns)
{
	bool counts =
		probe->shown.state == PROBE_ATTACHED && run->has_measured && (run->has_begun || run->finished);
	uint64_t passed_ns = counts ? now_ns - MAX(probe->clocked_ns, run->started_ns) : 0;

	probe->unread_ns += passed_ns;
	if (traced_probe_is_resting(probe)) {
		probe->slicing.unread.off_ns += passed_ns;
		probe->slicing.unread.missed += probe->slicing.missing * (double)passed_ns;
	}
	probe->clocked_ns = now_ns;
}

void probe_table_changed(const ProbeTable *table)
{
	table->options.listener.on_change(table->options.listener.data);
}

static void traced_probe_free(const ProbeTable *table, TracedProbe *probe)
{
	ARRAY_FOREACH (Binding, binding, probe->bindings) {
		binding_switch(table, binding, NULL);
		point_list_unref(binding->owner);
	}
	traced_probe_drop_parts(table, probe);
	g_array_unref(probe->bindings);
	g_clear_pointer(&probe->spec, spec_unref);
	g_clear_pointer(&probe->slicing.cost_sites, g_array_unref);
	interval_unref(probe->slicing.sample);
	probe_clear(&probe->shown);
	g_free(probe);
}

static void rearm_chosen(ProbeTable *table, GHashTable *ids)
{
	g_autoptr(GArray) changes = probe_changes_new();

	for (guint id = 0; id < table->by_id->len; id++) {
		TracedProbe *probe = table->by_id->pdata[id];

		/* A probe that is off is armed afresh for its next slice. */
		if (probe && probe->shown.state == PROBE_ATTACHED && probe->slicing.phase != SLICE_OFF &&
		    (!ids || g_hash_table_contains(ids, GUINT_TO_POINTER(id))))
			g_array_append_vals(changes, &(ProbeChange){.probe = probe, .measures = probe->shown.measures},
			                    1);
	}
	probe_table_apply(table, changes);
}

static void relieve_busy_probes(void *data)
{
	ProbeTable *table = data;
	g_autoptr(GHashTable) ids = table->newly_busy;

	table->newly_busy = g_hash_table_new(NULL, NULL);
	loop_cancel(&table->relief);
	if (!table->options.run->finished)
		rearm_chosen(table, ids);
}

static void note_busy_probe(void *data, const void *record, G_GNUC_UNUSED size_t size)
{
	ProbeTable *table = data;
	TracedProbe *probe = probe_table_get(table, ((const struct busy_record *)record)->probe);

	if (!probe || probe->shown.state != PROBE_ATTACHED)
		return;
	probe->is_busy = true;
	g_hash_table_add(table->newly_busy, GUINT_TO_POINTER(probe->id));
	if (!table->relief)
		table->relief = loop_every(table->options.context, RELIEF_DELAY_NS, relieve_busy_probes, table);
}

ProbeTable *probe_table_new(ProbeTableOptions options)
{
	ProbeTable *table = g_new(ProbeTable, 1);

	*table = (ProbeTable){
		.options = options,
		.by_id = g_ptr_array_new(),
		.by_spec = g_hash_table_new(g_str_hash, g_str_equal),
		.further = g_ptr_array_new(),
		.newly_busy = g_hash_table_new(NULL, NULL),
		.first_free_id = 1,
	};
	if (options.programs)
		programs_on_record(options.programs, RECORD_BUSY_PROBE, note_busy_probe, table);
	return table;
}

void probe_table_free(ProbeTable *table)
{
	if (!table)
		return;
	loop_cancel(&table->relief);
	g_hash_table_unref(table->newly_busy);
	for (guint id = 0; id < table->by_id->len; id++)
		if (table->by_id->pdata[id])
			traced_probe_free(table, table->by_id->pdata[id]);
	g_ptr_array_unref(table->by_id);
	g_hash_table_unref(table->by_spec);
	g_ptr_array_unref(table->further);
	g_free(table);
}

const GPtrArray *probe_table_all(const ProbeTable *table)
{
	return table->by_id;
}

TracedProbe *probe_table_get(const ProbeTable *table, uint32_t id)
{
	return id < table->by_id->len ? table->by_id->pdata[id] : NULL;
}

TracedProbe *probe_table_find(const ProbeTable *table, const char *probe_id)
{
	return g_hash_table_lookup(table->by_spec, probe_id);
}

GPtrArray *probe_table_on_point(const ProbeTable *table, const char *point_spec)
{
	GPtrArray *probes = g_ptr_array_new();

	if (probe_table_find(table, point_spec))
		g_ptr_array_add(probes, probe_table_find(table, point_spec));
	for (guint i = 0; i < table->further->len; i++)
		if (g_str_equal(((const TracedProbe *)table->further->pdata[i])->shown.spec, point_spec))
			g_ptr_array_add(probes, table->further->pdata[i]);
	return probes;
}

static TracedProbe *add_probe(ProbeTable *table, const Point *point, const char *further_id)
{
	Store *store = table->options.store;
	guint id = table->first_free_id;

	while (probe_table_get(table, id))
		id++;
	if (id >= OWNER_PROFILE)
		return NULL;
	table->first_free_id = id + 1;

	TracedProbe *probe = g_new0(TracedProbe, 1);

	probe->id = id;
	probe->bindings = g_array_new(FALSE, FALSE, sizeof(Binding));
	probe->shown = (Probe){
		.name = store_text(store, point->name),
		.spec = store_text(store, point->spec),
		.id = store_text(store, further_id),
		.module = store_text(store, point->module),
		.file = store_text(store, point->file),
		.line = point->line,
		.kind = point->kind,
		.state = PROBE_PENDING,
	};
	if (id >= table->by_id->len)
		g_ptr_array_set_size(table->by_id, (int)id + 1);
	table->by_id->pdata[id] = probe;
	g_hash_table_insert(table->by_spec, (char *)probe_id(&probe->shown), probe);
	if (further_id)
		g_ptr_array_add(table->further, probe);
	return probe;
}

TracedProbe *probe_table_bind(ProbeTable *table, const Match *match, const Point *point, const Point *listed,
                              const char *id)
{
	TracedProbe *probe = probe_table_find(table, id ?: listed->spec);

	if (probe && probe->bindings->len == 0)
		probe_table_remove(table, g_steal_pointer(&probe));
	if (!probe)
		probe = add_probe(table, listed, id);
	if (!probe)
		return NULL;
	ARRAY_FOREACH (const Binding, binding, probe->bindings) {
		if (binding->image == match->image)
			return probe;
	}

	Binding binding = {.image = match->image, .owner = point_list_ref(match->points), .point = point};

	g_array_append_val(probe->bindings, binding);
	return probe;
}

void traced_probe_set_spec(Store *store, TracedProbe *probe, Spec *spec)
{
	spec_ref(spec);
	g_clear_pointer(&probe->spec, spec_unref);
	probe->spec = spec;
	probe->shown.values = store_text(store, spec->values_text);
	probe->shown.by = store_text(store, spec->groups_text);
	probe->shown.condition = store_text(store, spec->condition_text);
	probe->shown.at_return = spec->at_return && !spec->end;

	g_autoptr(Spec) span = spec->end ? spec_parse(probe->shown.spec, NULL) : NULL;

	probe->shown.end = span && span->end ? store_text(store, span->end->point_text) : NULL;
	if (spec->module && strchr(spec->module, '/')) {
		g_autofree char *path = g_canonicalize_filename(spec->module, NULL);

		probe->shown.module_path = store_text(store, path);
	}
}

void traced_probe_settle_values(Store *store, TracedProbe *probe, const Arming *arming)
{
	const Spec *spec = probe->spec;

	if (arming->measures & MEASURE_HIST)
		probe->hist_value = store_text(store, g_array_index(spec->values, ValueRequest, 0).text);
	if (!spec->groups_text || arming->is_grouped)
		return;

	/* The point has a variable called `by`, which is what the word has meant. */
	g_autofree char *values =
		g_strconcat(spec->values_text ?: "", spec->values_text ? " " : "", "by ", spec->groups_text, NULL);

	probe->shown.values = store_text(store, values);
	probe->shown.by = NULL;
}

TracedProbe *probe_table_add_missing(ProbeTable *table, Spec *spec, Measures measures)
{
	Point point = {.kind = spec->kind,
	               .name = spec->point_text,
	               .spec = spec->point_text,
	               .module = spec->module ? spec->module : ""};
	TracedProbe *probe = probe_table_find(table, point.spec);

	if (!probe)
		probe = add_probe(table, &point, NULL);
	if (probe) {
		traced_probe_set_spec(table->options.store, probe, spec);
		probe->shown.measures |= measures;
		probe_table_changed(table);
	}
	return probe;
}

void probe_table_remove(ProbeTable *table, TracedProbe *probe)
{
	g_hash_table_remove(table->by_spec, probe_id(&probe->shown));
	g_ptr_array_remove(table->further, probe);
	table->by_id->pdata[probe->id] = NULL;
	probe_table_changed(table);
	traced_probe_free(table, probe);
}

void probe_table_prune(ProbeTable *table)
{
	for (guint id = 0; id < table->by_id->len; id++) {
		TracedProbe *probe = table->by_id->pdata[id];

		if (probe && (probe->shown.state == PROBE_DETACHED || probe->shown.state == PROBE_FAILED))
			probe_table_remove(table, probe);
	}
	table->first_free_id = 1;
}

void probe_table_rearm(ProbeTable *table)
{
	rearm_chosen(table, NULL);
}

bool probe_table_has_attached(const ProbeTable *table)
{
	for (guint id = 0; id < table->by_id->len; id++) {
		const TracedProbe *probe = table->by_id->pdata[id];

		if (probe && probe->shown.state == PROBE_ATTACHED)
			return true;
	}
	return false;
}

bool probe_table_has_opened_calls(const ProbeTable *table)
{
	return table->has_opened_calls;
}
