#include "engine/attach/probe_table.h"

#include "engine/attach/kernel_backend.h"
#include "engine/measures/inside/insides.h"
#include "engine/measures/open_calls.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"

/* Probes that grow busy together are changed together. */
#define RELIEF_DELAY_NS (10 * NS_PER_MS)

struct ProbeTable {
	Tracer *tracer;
	GPtrArray *by_id;
	GHashTable *by_spec;
	GHashTable *newly_busy; /* ids */
	GSource *relief;
	guint first_free_id; /* none below it is free */
};

/* One change on its way. */
typedef struct {
	ProbeChange *change;
	Arming arming;
	GPtrArray *prepared; /* for each binding */
} Pending;

static const Backend *const BACKENDS[] = {&USER_BACKEND, &KERNEL_BACKEND};

static const Backend *backend_of(const Binding *binding)
{
	return binding->image ? &USER_BACKEND : &KERNEL_BACKEND;
}

static void disarm(Tracer *tracer, Binding *binding, void *successor)
{
	const Backend *backend = backend_of(binding);

	if (binding->armed || successor)
		backend->swap(tracer, binding->armed, successor);
	if (binding->armed)
		backend->discard(tracer, binding->armed);
	binding->armed = successor;
}

void traced_probe_drop_results(TracedProbe *probe)
{
	probe_drop_results(&probe->shown);
	g_clear_pointer(&probe->slow_candidates, g_array_unref);
	probe->swept_calls = 0;
	probe->unread_ns = 0;
}

void traced_probe_clock(const Tracer *tracer, TracedProbe *probe, uint64_t now_ns)
{
	if (probe->shown.state == PROBE_ATTACHED && tracer->has_measured &&
	    (tracer->finished || programs_settings(tracer->programs)->tracing))
		probe->unread_ns += now_ns - MAX(probe->clocked_ns, tracer->started_ns);
	probe->clocked_ns = now_ns;
}

GArray *traced_probe_cost_sites(Tracer *tracer, const TracedProbe *probe)
{
	GArray *cost_sites =
		probe->shown.state == PROBE_ATTACHED ? g_array_new(FALSE, FALSE, sizeof(CostSite)) : NULL;

	ARRAY_FOREACH (const Binding, binding, probe->bindings) {
		if (cost_sites && binding->armed && backend_of(binding)->list_cost_sites)
			backend_of(binding)->list_cost_sites(tracer, binding->armed, cost_sites);
	}
	if (cost_sites && probe->shown.measures & MEASURE_INSIDE)
		insides_list_cost_sites(tracer->insides, probe, cost_sites);
	return cost_sites;
}

static void traced_probe_free(Tracer *tracer, TracedProbe *probe)
{
	ARRAY_FOREACH (Binding, binding, probe->bindings) {
		disarm(tracer, binding, NULL);
		point_list_unref(binding->owner);
	}
	g_array_unref(probe->bindings);
	g_clear_pointer(&probe->spec, spec_unref);
	traced_probe_drop_results(probe);
	g_free(probe);
}

static void rearm_chosen(ProbeTable *table, GHashTable *ids)
{
	g_autoptr(GArray) changes = probe_changes_new();

	for (guint id = 0; id < table->by_id->len; id++) {
		TracedProbe *probe = table->by_id->pdata[id];

		if (probe && probe->shown.state == PROBE_ATTACHED &&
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
	if (!table->tracer->finished)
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
		table->relief = loop_every(table->tracer->context, RELIEF_DELAY_NS, relieve_busy_probes, table);
}

void probe_table_listen(ProbeTable *table)
{
	programs_on_record(table->tracer->programs, RECORD_BUSY_PROBE, note_busy_probe, table);
}

ProbeTable *probe_table_new(Tracer *tracer)
{
	ProbeTable *table = g_new(ProbeTable, 1);

	*table = (ProbeTable){
		.tracer = tracer,
		.by_id = g_ptr_array_new(),
		.by_spec = g_hash_table_new(g_str_hash, g_str_equal),
		.newly_busy = g_hash_table_new(NULL, NULL),
		.first_free_id = 1,
	};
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
			traced_probe_free(table->tracer, table->by_id->pdata[id]);
	g_ptr_array_unref(table->by_id);
	g_hash_table_unref(table->by_spec);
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

TracedProbe *probe_table_find(const ProbeTable *table, const char *point_spec)
{
	return g_hash_table_lookup(table->by_spec, point_spec);
}

static TracedProbe *add_probe(ProbeTable *table, const Point *point)
{
	Store *store = table->tracer->store;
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
		.module = store_text(store, point->module),
		.file = store_text(store, point->file),
		.line = point->line,
		.kind = point->kind,
		.state = PROBE_PENDING,
	};
	if (id >= table->by_id->len)
		g_ptr_array_set_size(table->by_id, (int)id + 1);
	table->by_id->pdata[id] = probe;
	g_hash_table_insert(table->by_spec, (char *)probe->shown.spec, probe);
	return probe;
}

TracedProbe *probe_table_bind(ProbeTable *table, const Match *match, const Point *point)
{
	TracedProbe *probe = probe_table_find(table, point->spec);

	if (probe && probe->bindings->len == 0)
		probe_table_remove(table, g_steal_pointer(&probe));
	if (!probe)
		probe = add_probe(table, point);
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

static void adopt_spec(Store *store, TracedProbe *probe, Spec *spec)
{
	spec_ref(spec);
	g_clear_pointer(&probe->spec, spec_unref);
	probe->spec = spec;
	probe->shown.values = store_text(store, spec->values_text);
	probe->shown.condition = store_text(store, spec->condition_text);
	probe->shown.at_return = spec->at_return;
	if (spec->module && strchr(spec->module, '/')) {
		g_autofree char *path = g_canonicalize_filename(spec->module, NULL);

		probe->shown.module_path = store_text(store, path);
	}
}

TracedProbe *probe_table_add_missing(ProbeTable *table, Spec *spec, Measures measures)
{
	Point point = {.kind = spec->kind,
	               .name = spec->point_text,
	               .spec = spec->point_text,
	               .module = spec->module ? spec->module : ""};
	TracedProbe *probe = probe_table_find(table, point.spec);

	if (!probe)
		probe = add_probe(table, &point);
	if (probe) {
		adopt_spec(table->tracer->store, probe, spec);
		probe->shown.measures |= measures;
		tracer_probes_changed(table->tracer);
	}
	return probe;
}

void probe_table_remove(ProbeTable *table, TracedProbe *probe)
{
	g_hash_table_remove(table->by_spec, probe->shown.spec);
	table->by_id->pdata[probe->id] = NULL;
	tracer_probes_changed(table->tracer);
	traced_probe_free(table->tracer, probe);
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

static bool prepare(Tracer *tracer, Pending *pending)
{
	ProbeChange *change = pending->change;

	ARRAY_FOREACH (const Binding, binding, change->probe->bindings) {
		if (is_superseded(change->probe, binding)) {
			g_ptr_array_add(pending->prepared, NULL);
			continue;
		}
		if (binding->point->obstacle)
			return refuse(&change->error, ERROR_UNSUPPORTED, "%s", binding->point->obstacle);

		void *prepared = backend_of(binding)->prepare(tracer, binding, &pending->arming, &change->error);

		if (!prepared)
			return false;
		g_ptr_array_add(pending->prepared, prepared);
	}
	insides_prepare(tracer->insides, change->probe, &pending->arming);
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

static bool check(Tracer *tracer, const Pending *pending)
{
	ProbeChange *change = pending->change;

	for (guint i = 0; i < pending->prepared->len && !change->error; i++)
		if (pending->prepared->pdata[i])
			backend_of(&g_array_index(change->probe->bindings, Binding, i))
				->check(tracer, pending->prepared->pdata[i], &change->error);
	return !change->error;
}

/* Troubles stay in the note, because the hits that they cost stay missing. */
static void note_troubles(Tracer *tracer, TracedProbe *probe)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	g_autoptr(GString) troubles = g_string_new(probe->troubles);
	g_autoptr(GString) coverage = g_string_new(probe->coverage);

	ARRAY_FOREACH (const Binding, binding, probe->bindings) {
		if (binding->armed && backend_of(binding)->list_troubles)
			backend_of(binding)->list_troubles(tracer, binding->armed, texts);
	}
	for (guint i = 0; i < texts->len; i++) {
		arming_note(troubles, "%s", (const char *)texts->pdata[i]);
		arming_note(coverage, "%s", (const char *)texts->pdata[i]);
	}
	if (texts->len == 0)
		return;
	probe->troubles = store_text(tracer->store, troubles->str);
	probe->shown.note = probe->coverage = store_text(tracer->store, coverage->str);
}

void probe_table_note_troubles(ProbeTable *table)
{
	for (guint id = 0; id < table->by_id->len; id++)
		if (table->by_id->pdata[id])
			note_troubles(table->tracer, table->by_id->pdata[id]);
	tracer_probes_changed(table->tracer);
}

static void switch_on(Tracer *tracer, const Pending *pending)
{
	TracedProbe *probe = pending->change->probe;

	for (guint i = 0; i < probe->bindings->len; i++)
		disarm(tracer, &g_array_index(probe->bindings, Binding, i), pending->prepared->pdata[i]);
	adopt_spec(tracer->store, probe, (Spec *)pending->arming.spec);
	if (probe->troubles)
		arming_note(pending->arming.notes, "%s", probe->troubles);
	probe->coverage =
		pending->arming.notes->len ? store_text(tracer->store, pending->arming.notes->str) : NULL;
	probe->watches_returns = pending->arming.watches_returns;
	probe->shown.measures = pending->arming.measures;
	traced_probe_clock(tracer, probe, loop_now_ns());
	probe->is_over_budget_by_choice |= probe->shown.state == PROBE_PAUSED;
	probe->shown.state = PROBE_ATTACHED;
	probe->shown.note = probe->coverage;
	probe->shown.sites = store_text(tracer->store, pending->arming.sites->str);
	note_troubles(tracer, probe);
}

static void give_up(Tracer *tracer, const Pending *pending)
{
	TracedProbe *probe = pending->change->probe;

	for (guint i = 0; i < pending->prepared->len; i++)
		if (pending->prepared->pdata[i])
			backend_of(&g_array_index(probe->bindings, Binding, i))
				->discard(tracer, pending->prepared->pdata[i]);
	/* It has been attached before. */
	if (probe->shown.sites)
		return;
	adopt_spec(tracer->store, probe, (Spec *)pending->arming.spec);
	probe->shown.measures = pending->change->measures | MEASURE_COUNT;
	probe->shown.state = PROBE_FAILED;
	probe->shown.note = store_text(tracer->store, pending->change->error->message);
}

static void detach(Tracer *tracer, TracedProbe *probe)
{
	ARRAY_FOREACH (Binding, binding, probe->bindings)
		disarm(tracer, binding, NULL);
	traced_probe_clock(tracer, probe, loop_now_ns());
	if (probe->shown.state != PROBE_ATTACHED)
		probe->shown.note = probe->coverage;
	probe->shown.state = PROBE_DETACHED;
	probe->watches_returns = false;
	probe->is_busy = false;
	probe->is_over_budget_by_choice = false;
}

static void commit(Tracer *tracer)
{
	for (size_t i = 0; i < G_N_ELEMENTS(BACKENDS); i++)
		BACKENDS[i]->commit(tracer);
}

static void pending_clear(void *data)
{
	Pending *pending = data;

	g_string_free(pending->arming.notes, TRUE);
	g_string_free(pending->arming.sites, TRUE);
	g_ptr_array_unref(pending->prepared);
}

void probe_table_apply(ProbeTable *table, GArray *changes)
{
	Tracer *tracer = table->tracer;
	g_autoptr(GArray) pendings = g_array_new(FALSE, FALSE, sizeof(Pending));

	if (changes->len == 0)
		return;
	g_array_set_clear_func(pendings, pending_clear);
	ARRAY_FOREACH (ProbeChange, change, changes) {
		if (!change->measures) {
			detach(tracer, change->probe);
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

		prepare(tracer, &pending);
		g_array_append_val(pendings, pending);
	}
	commit(tracer);
	ARRAY_FOREACH (const Pending, pending, pendings) {
		if (check(tracer, pending))
			switch_on(tracer, pending);
		else
			give_up(tracer, pending);
	}
	commit(tracer);
	insides_follow_probes(tracer->insides);
	open_calls_sweep(tracer);
	tracer_probes_changed(tracer);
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
