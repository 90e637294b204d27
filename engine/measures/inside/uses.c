/* Chooses the instructions that time a level. */
#include "engine/measures/inside/timed.h"

#include "engine/attach/plans.h"
#include "engine/attach/returns.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"

#define CALLERS_MAX 256
/* The rest are probed once they are seen to call. */
#define CALLERS_FORESEEN_MAX 32

typedef struct {
	Tracer *tracer;
	Timed *timed;
	const TracedProbe *probe;
	GArray *uses;
	GString *notes;
} Choosing;

static void add_use(const Choosing *choosing, Use use)
{
	use.hook.level = choosing->timed->id;
	g_array_append_val(choosing->uses, use);
}

static bool has_condition(const Choosing *choosing)
{
	return choosing->probe && array_length(choosing->probe->spec->clauses) > 0;
}

/* Adds the hook at each return of a function, those of its tail calls included. False if some are missing. */
static bool add_returns(const Choosing *choosing, Code function, union inside_hook own,
                        union inside_hook tailed)
{
	g_autoptr(GArray) exits = g_array_new(FALSE, FALSE, sizeof(SiteUse));
	ReturnWatch watch;

	if (!returns_watch(&choosing->tracer->placement, function.image, function.address, &(Site){0},
	                   RETURNS_AT_EXITS, exits, &watch, NULL))
		return false;
	for (guint i = 0; i < exits->len; i++) {
		const SiteUse *exit = &g_array_index(exits, SiteUse, i);

		if (exit->roles & ROLE_RETURN)
			add_use(choosing,
			        (Use){{exit->image, exit->address}, .hook = i < watch.own_returns ? own : tailed});
	}
	return !watch.has_unseen;
}

static bool plan_condition(const Choosing *choosing, Code entry, const Site *site, uint32_t *id,
                           GError **error)
{
	ARRAY_FOREACH (const Binding, binding, choosing->probe->bindings) {
		Place place = {.kind = PLACE_ENTRY, .address = entry.address};

		if (binding->image != entry.image)
			continue;
		for (uint32_t i = 0; i < binding->point->place_count; i++)
			if (binding->point->places[i].address == entry.address &&
			    binding->point->places[i].kind == PLACE_CLONE)
				place.kind = PLACE_CLONE;

		g_autoptr(ValuePlan) plan = values_plan(entry.image->module, binding->point, &place, site,
		                                        choosing->probe->spec, false, error);

		if (plan && plan_tests_return(plan))
			arming_note(choosing->notes,
			            "its calls are timed whatever its result and duration turn out to be");
		return plan && plans_add(choosing->tracer->plans, binding->point, plan, id, error);
	}
	return true;
}

void timed_add_caller(Timed *timed, Code caller)
{
	ARRAY_FOREACH (const Code, known, timed->callers) {
		if (known->image == caller.image && known->address == caller.address)
			return;
	}
	if (caller.image && timed->callers->len < CALLERS_MAX) {
		g_array_append_val(timed->callers, caller);
		timed->is_outdated = true;
	}
}

static void foresee_callers(Timed *timed, Code entry)
{
	g_autoptr(GArray) returns = calls_list_returns_from(entry.image->module, entry.address);

	for (guint i = 0; i < returns->len && i < CALLERS_FORESEEN_MAX; i++)
		timed_add_caller(timed, (Code){entry.image, g_array_index(returns, uint64_t, i)});
}

static bool add_entry(const Choosing *choosing, Code entry, GError **error)
{
	Timed *timed = choosing->timed;
	union inside_hook hook = {.role = INSIDE_ENTER};
	Site site;

	if (!returns_choose_entry(&choosing->tracer->placement, entry.image->module,
	                          &(Place){.kind = PLACE_ENTRY, .address = entry.address}, &site, error))
		return false;
	if (timed->parent) {
		hook.flags = timed->checks_target ? INSIDE_CHECKS_TARGET : 0;
		hook.call = timed->parent_call;
		hook.parent = timed->parent->id;
	} else {
		timed->has_unseen_exits |=
			!add_returns(choosing, entry, (union inside_hook){.role = INSIDE_LEAVE},
		                 (union inside_hook){.role = INSIDE_LEAVE, .flags = INSIDE_AFTER_TAIL});
		hook.flags = INSIDE_IS_FIRST | (timed->has_unseen_exits ? INSIDE_NAMES_CALLERS : 0);
	}

	bool is_planned = !has_condition(choosing) || plan_condition(choosing, entry, &site, &hook.plan, error);

	add_use(choosing, (Use){{entry.image, site.address},
	                        .hook = hook,
	                        .stack_depth = site.stack_depth,
	                        .entry_distance = site.address - entry.address});
	ARRAY_FOREACH (const Jump, jump, site.repeats)
		add_use(choosing, (Use){{entry.image, jump->address},
		                        .hook.role = INSIDE_REPEAT,
		                        .taken_when = jump->taken_when,
		                        .repeated_address = site.address});
	site_clear(&site);
	return is_planned;
}

/* Wherever a function goes by jumps, it comes back to its caller. */
static void add_caller(const Choosing *choosing, Code return_address)
{
	CallSite call;

	if (calls_find_returning_to(return_address.image->module, return_address.address, &call) && call.back)
		add_use(choosing, (Use){{return_address.image, call.back},
		                        .hook = {.role = INSIDE_LEAVE,
		                                 .flags = INSIDE_IN_CALLER,
		                                 .distance = call.back - return_address.address,
		                                 .frame_offset = call.back_offset}});
}

static bool add_answers(const Choosing *choosing, const Callee *callee, uint16_t number)
{
	g_autoptr(GArray) entries = callee_entries(choosing->tracer, callee);
	union inside_hook hook = {.role = INSIDE_ANSWER, .call = number};
	guint before = choosing->uses->len;
	bool is_whole = entries->len > 0;

	ARRAY_FOREACH (const Code, entry, entries)
		is_whole = is_whole && add_returns(choosing, *entry, hook, hook);
	if (!is_whole)
		g_array_set_size(choosing->uses, before);
	return is_whole;
}

/* NULL if the call can be probed. The caller frees it. */
static char *obstacle_of(const CallSite *site)
{
	if (site->instruction.hazard)
		return g_strdup_printf("not counted: it is %s", site->instruction.hazard);
	if (site->instruction.taken_when == TAKEN_UNKNOWN)
		return g_strdup("not counted: whether this jump is taken cannot be seen");
	if (!site->is_tail && !site->frame_address.is_known)
		return g_strdup("not counted: there is no unwind information for it");
	return NULL;
}

static void add_call(const Choosing *choosing, const OutlinedSite *outlined)
{
	const Timed *timed = choosing->timed;
	const CallSite *site = &outlined->site;
	OutlinedCall *call = &g_array_index(timed->outline->calls, OutlinedCall, outlined->call);
	uint16_t number = call_number(timed->outline, outlined->call);
	union inside_hook hook = {.role = INSIDE_CALL, .call = number};
	g_autofree char *obstacle = obstacle_of(site);

	if (obstacle) {
		call->shown.note = store_text(choosing->tracer->store, obstacle);
		arming_note(choosing->notes, "self time includes calls that cannot be timed");
		return;
	}
	if (!timed->parent && !has_condition(choosing))
		hook.flags |= INSIDE_ADOPTS;
	if (site->back) {
		add_use(choosing,
		        (Use){{outlined->image, site->back},
		              .hook = {.role = INSIDE_BACK, .call = number, .frame_offset = site->back_offset}});
	} else if (!site->is_tail && !site->never_returns && !add_answers(choosing, &call->callee, number)) {
		hook.flags |= INSIDE_ONLY_COUNTS;
		call->shown.note = store_text(choosing->tracer->store,
		                              "counted, not timed: it returns into a tight loop, or to code that "
		                              "cannot be probed");
		arming_note(choosing->notes, "self time includes calls that cannot be timed");
	}
	add_use(choosing, (Use){{outlined->image, site->instruction.address}, .hook = hook, .call = site});
}

GArray *timed_list_uses(Tracer *tracer, Timed *timed, const TracedProbe *probe, GString *notes,
                        GError **error)
{
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
	Choosing choosing = {tracer, timed, probe, uses, notes};

	ARRAY_FOREACH (const Code, entry, timed->outline->entries) {
		if (!add_entry(&choosing, *entry, error))
			return NULL;
		if (timed->has_unseen_exits)
			foresee_callers(timed, *entry);
		if (module_is_go_code(entry->image->module, entry->address))
			arming_note(notes, "the kernel does not see a goroutine wait, so its time is not split");
	}
	if (timed->has_unseen_exits)
		arming_note(notes, "it may leave by a jump that cannot be followed, so the first calls from a new "
		                   "caller may count as unfinished");
	ARRAY_FOREACH (const Code, caller, timed->callers)
		add_caller(&choosing, *caller);
	ARRAY_FOREACH (const OutlinedSite, site, timed->outline->sites)
		add_call(&choosing, site);
	return g_steal_pointer(&uses);
}
