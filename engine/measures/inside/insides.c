#include "engine/measures/inside/insides.h"

#include "engine/measures/inside/counters.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"
#include "symbols/error.h"

#define CALLERS_PERIOD_NS (20 * NS_PER_MS)

/* Ids are never reused, and a level's is above its parent's. */
struct Insides {
	InsidesOptions options;
	Counters *counters; /* NULL until something is first timed */
	GPtrArray *levels;  /* Timed, by id; NULL where there is none */
	GSource *callers_timer;
};

#define EACH_LEVEL(timed, insides)                                                                           \
	for (guint timed##_id = 1; timed##_id < (insides)->levels->len; timed##_id++)                            \
		for (Timed *timed = (insides)->levels->pdata[timed##_id]; timed; timed = NULL)

static void timed_free(void *data)
{
	Timed *timed = data;

	if (!timed)
		return;
	timed_drop_results(timed);
	outline_free(timed->outline);
	g_clear_pointer(&timed->uses, g_array_unref);
	g_array_unref(timed->callers);
	g_array_unref(timed->counts);
	g_free(timed);
}

Insides *insides_new(InsidesOptions options)
{
	Insides *insides = g_new0(Insides, 1);

	insides->options = options;
	insides->levels = g_ptr_array_new_with_free_func(timed_free);
	g_ptr_array_add(insides->levels, NULL);
	return insides;
}

void insides_free(Insides *insides)
{
	if (!insides)
		return;
	loop_cancel(&insides->callers_timer);
	counters_free(insides->counters);
	g_ptr_array_unref(insides->levels);
	g_free(insides);
}

static Timed *add_level(Insides *insides, const char *name, const char *spec, Code code, GError **error)
{
	if (insides->levels->len > LEVELS_MAX) {
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED,
		            "the calls of %d functions have been timed: choose the target again to start afresh",
		            LEVELS_MAX);
		return NULL;
	}

	Timed *timed = g_new0(Timed, 1);

	timed->id = insides->levels->len;
	timed->outline = outline_new(&insides->options.outliner, name, spec, code);
	timed->callers = g_array_new(FALSE, FALSE, sizeof(Code));
	timed->counts = g_array_new(FALSE, FALSE, sizeof(Count));
	g_ptr_array_add(insides->levels, timed);
	return timed;
}

static const Timed *first_level_of(const Timed *timed)
{
	while (timed->parent)
		timed = timed->parent;
	return timed;
}

static TracedProbe *probe_of(const Insides *insides, const Timed *timed)
{
	return probe_table_find(insides->options.probes, first_level_of(timed)->outline->level.spec);
}

static Timed *level_of(const Insides *insides, const TracedProbe *probe)
{
	EACH_LEVEL(timed, insides)
	{
		if (!timed->parent && timed->outline->level.spec == probe->shown.spec)
			return timed;
	}
	return NULL;
}

static bool load(Insides *insides, GError **error)
{
	if (!site_table_load(insides->options.sites, &INSIDE_HANDLER, error))
		return false;
	if (!insides->counters)
		insides->counters = counters_new(&insides->options.outliner, insides->options.programs,
		                                 insides->options.spaces, insides->levels);
	return scheduler_start(insides->options.scheduler, SCHEDULER_CLOCKS, error);
}

static bool outline_probe(Insides *insides, const TracedProbe *probe, Arming *arming, GError **error)
{
	const Binding *first = &g_array_index(probe->bindings, Binding, 0);
	Timed *timed = level_of(insides, probe);
	guint inlined = 0;

	if (probe->shown.id)
		return refuse(error, ERROR_UNSUPPORTED, "only the first probe on a function can look into it");
	if (!first->image || first->point->place_count == 0)
		return refuse(error, ERROR_UNSUPPORTED,
		              "only a function in a program or a library can be looked into");
	if (!timed)
		timed = add_level(insides, probe->shown.name, probe->shown.spec,
		                  (Code){first->image, first->point->places[0].address}, error);
	if (!timed)
		return false;
	ARRAY_FOREACH (const Binding, binding, probe->bindings) {
		if (!outline_add_point(&insides->options.outliner, timed->outline, binding->image, binding->point,
		                       &inlined, error))
			return false;
	}
	if (timed->outline->entries->len == 0)
		return refuse(error, ERROR_UNSUPPORTED,
		              first->point->kind == POINT_FUNCTION
		                  ? "it exists only inlined, so look inside the functions that call it"
		                  : "it is no function, so look inside the one that holds it");
	if (arming->spec->groups_text)
		arming_note(arming->notes, "the time of its calls is not grouped");
	if (inlined)
		arming_note(arming->notes, "the calls of its %u inlined copies are not timed", inlined);
	timed->is_wanted = timed->is_outdated = true;
	return load(insides, error);
}

void insides_prepare(Insides *insides, const TracedProbe *probe, Arming *arming)
{
	g_autoptr(GError) error = NULL;

	if (arming->measures & MEASURE_INSIDE && probe->bindings->len > 0 &&
	    !outline_probe(insides, probe, arming, &error)) {
		arming->measures &= ~MEASURE_INSIDE;
		arming_note(arming->notes, "its calls cannot be timed: %s", error->message);
	}
}

/* A probe whose calls have never been timed has no levels to show. */
static void publish(Insides *insides)
{
	EACH_LEVEL(timed, insides)
	{
		TracedProbe *probe = probe_of(insides, timed);

		if (!probe || (!timed->parent && !probe->shown.inside && !(probe->shown.measures & MEASURE_INSIDE)))
			continue;
		if (!timed->parent) {
			g_clear_pointer(&probe->shown.inside, g_array_unref);
			probe->shown.inside = levels_new();
		}
		if (probe->shown.inside) {
			Level level = timed_publish(insides->options.outliner.store, timed);

			g_array_append_val(probe->shown.inside, level);
		}
	}
	probe_table_changed(insides->options.probes);
}

static bool should_be_live(const Insides *insides, const Timed *timed)
{
	const TracedProbe *probe = probe_of(insides, timed);

	if (timed->parent)
		return timed->is_wanted && timed->parent->uses;
	return timed->is_wanted && probe && probe->shown.state == PROBE_ATTACHED &&
	       probe->shown.measures & MEASURE_INSIDE;
}

static void replace_uses(Insides *insides, Timed *timed, GArray *uses, GString *notes)
{
	SiteTable *sites = insides->options.sites;
	const char *failure = NULL;

	site_table_switch(sites, timed->uses, uses);
	site_table_release(sites, timed->uses);
	ARRAY_FOREACH (const SiteUse, use, uses)
		failure = failure ?: site_table_failure(sites, use);
	if (failure)
		arming_note(notes, "some of its calls are not timed: %s", failure);
	g_clear_pointer(&timed->uses, g_array_unref);
	timed->uses = uses;
}

static void arm(Insides *insides, Timed *timed)
{
	const InsidesOptions *options = &insides->options;
	g_autoptr(GString) notes = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	GArray *uses = timed_reserve_uses(&options->outliner, options->plans, options->sites, timed,
	                                  timed->parent ? NULL : probe_of(insides, timed), notes, &error);

	if (uses) {
		links_commit(options->links);
	} else {
		g_string_assign(notes, error->message);
		notices_add(options->notices, NOTICE_ERROR, "cannot time the calls of %s: %s",
		            timed->outline->level.name, error->message);
		timed->is_wanted = false;
	}
	replace_uses(insides, timed, uses, notes);
	timed->coverage = notes->len ? store_text(options->outliner.store, notes->str) : NULL;
	timed->is_outdated = false;
}

static void look_for_callers(void *data)
{
	Insides *insides = data;
	bool is_outdated = false;

	if (insides->options.run->finished) {
		loop_cancel(&insides->callers_timer);
		return;
	}
	counters_read(insides->counters);
	EACH_LEVEL(timed, insides)
	{
		is_outdated |= timed->uses && timed->is_outdated;
	}
	if (is_outdated)
		insides_follow_probes(insides);
}

void insides_follow_probes(Insides *insides)
{
	bool has_live = false;
	bool needs_callers = false;

	if (!insides->counters)
		return;
	EACH_LEVEL(timed, insides)
	{
		if (!should_be_live(insides, timed))
			replace_uses(insides, timed, NULL, NULL);
		else if (!timed->uses || timed->is_outdated)
			arm(insides, timed);
		has_live |= timed->uses != NULL;
		needs_callers |= timed->uses && timed->has_unseen_exits;
	}
	links_commit(insides->options.links);
	counters_sweep(insides->counters);
	if (!has_live)
		scheduler_stop(insides->options.scheduler, SCHEDULER_CLOCKS);
	if (!needs_callers)
		loop_cancel(&insides->callers_timer);
	else if (!insides->callers_timer)
		insides->callers_timer =
			loop_every(insides->options.context, CALLERS_PERIOD_NS, look_for_callers, insides);
	publish(insides);
}

static Timed *level_with_id(const Insides *insides, uint32_t id)
{
	return id < insides->levels->len ? insides->levels->pdata[id] : NULL;
}

/* NULL if the level has no such call. */
static const Callee *find_callee(const Timed *timed, uint64_t address, const char *spec, uint16_t *number)
{
	for (guint index = 0; index < timed->outline->calls->len; index++) {
		const OutlinedCall *call = &g_array_index(timed->outline->calls, OutlinedCall, index);

		*number = call_number(timed->outline, index);
		if (call->shown.address != address)
			continue;
		if (g_strcmp0(call->callee.spec, spec) == 0)
			return &call->callee;
		ARRAY_FOREACH (const Count, count, timed->counts) {
			if (count->call == *number && count->callee && g_strcmp0(count->callee->spec, spec) == 0)
				return count->callee;
		}
	}
	return NULL;
}

static Timed *add_level_below(Insides *insides, Timed *parent, uint16_t number, const Callee *callee,
                              GError **error)
{
	g_autoptr(GArray) entries = callee_entries(&insides->options.outliner, callee);
	const Call *call = &g_array_index(parent->outline->calls, OutlinedCall, number & ~CALL_IS_TAIL).shown;
	guint depth = 1;

	for (const Timed *above = parent; above; above = above->parent)
		depth++;
	if (depth > LEVELS_DEEPEST || entries->len == 0 || call->note) {
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED, "cannot go into %s: %s", callee->name,
		            call->note     ? call->note
		            : entries->len ? "a chain has " G_STRINGIFY(LEVELS_DEEPEST) " functions at most"
		                           : "where its code is has not been found");
		return NULL;
	}

	Timed *timed = add_level(insides, callee->name, callee->spec, g_array_index(entries, Code, 0), error);

	if (!timed)
		return NULL;
	timed->parent = parent;
	timed->parent_call = number;
	timed->checks_target = call->kind == CALL_INDIRECT && !callee->is_through_stub;
	ARRAY_FOREACH (const Code, entry, entries) {
		if (!outline_add_entry(&insides->options.outliner, timed->outline, *entry, error)) {
			timed_free(g_steal_pointer(&insides->levels->pdata[timed->id]));
			return NULL;
		}
	}
	return timed;
}

bool insides_descend(Insides *insides, uint32_t level, uint64_t address, const char *spec, GError **error)
{
	Timed *parent = level_with_id(insides, level);
	uint16_t number = 0;
	const Callee *callee = parent ? find_callee(parent, address, spec, &number) : NULL;
	Timed *below = NULL;

	if (!callee)
		return refuse(error, ERROR_NOT_FOUND, "the call of %s is no longer timed", spec);
	EACH_LEVEL(timed, insides)
	{
		if (timed->parent == parent && timed->parent_call == number &&
		    timed->outline->level.spec == callee->spec)
			below = timed;
	}
	if (!below)
		below = add_level_below(insides, parent, number, callee, error);
	if (!below)
		return false;
	below->is_wanted = true;
	insides_follow_probes(insides);
	return true;
}

void insides_climb(Insides *insides, uint32_t level)
{
	EACH_LEVEL(timed, insides)
	{
		if (timed->parent && (timed->parent->id == level || !timed->parent->is_wanted))
			timed->is_wanted = false;
	}
	insides_follow_probes(insides);
}

void insides_forget(Insides *insides, const TracedProbe *probe)
{
	for (guint id = insides->levels->len; id-- > 1;) {
		const Timed *timed = insides->levels->pdata[id];

		if (timed && probe_of(insides, timed) == probe)
			timed_free(g_steal_pointer(&insides->levels->pdata[id]));
	}
}

void insides_list_cost_sites(const Insides *insides, const TracedProbe *probe, GArray *cost_sites)
{
	EACH_LEVEL(timed, insides)
	{
		if (first_level_of(timed)->outline->level.spec == probe->shown.spec)
			site_uses_list_costs(timed->uses, cost_sites);
	}
}

void insides_refresh(Insides *insides)
{
	if (!insides->counters)
		return;
	counters_read(insides->counters);
	counters_sweep(insides->counters);
	EACH_LEVEL(timed, insides)
	{
		timed_refresh(timed, programs_settings(insides->options.programs));
	}
	publish(insides);
}

void insides_clear(Insides *insides)
{
	for (guint id = insides->levels->len; id-- > 1;) {
		Timed *timed = insides->levels->pdata[id];

		if (timed && timed->uses)
			timed_drop_results(timed);
		else
			timed_free(g_steal_pointer(&insides->levels->pdata[id]));
	}
	publish(insides);
}
