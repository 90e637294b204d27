/* Chooses the instructions that time a level. */
#include "engine/measures/inside/timed.h"

#include "engine/attach/plans.h"
#include "engine/attach/returns.h"
#include "engine/system/arrays.h"
#include "inside.skel.h"
#include "symbols/error.h"

#define CALLERS_MAX 256
/* The rest are probed once they are seen to call. */
#define CALLERS_FORESEEN_MAX 32

const SiteHandler INSIDE_HANDLER = {
	.object = inside_bpf__elf_bytes,
	.row_bytes = sizeof(struct inside_site),
	.hooks = INSIDE_HOOKS,
	.hook_identity = UINT64_MAX,
};

typedef struct {
	const Outliner *outliner;
	Plans *plans;
	Timed *timed;
	const TracedProbe *probe;
	GArray *uses;
	GString *notes;
	bool needs_result; /* its condition does, so a return must be seen before the caller has used that */
} Choosing;

static SiteUse use_at(const Choosing *choosing, Code code, union inside_hook hook)
{
	hook.level = choosing->timed->id;
	return (SiteUse){
		.image = code.image,
		.address = code.address,
		.roles = module_is_go_code(code.image->module, code.address) ? ROLE_GOROUTINE : 0,
		.hook.bits = hook.bits,
		.emulated = site_is_emulated(code.image->module, code.address),
	};
}

static void add_use(const Choosing *choosing, Code code, union inside_hook hook)
{
	SiteUse use = use_at(choosing, code, hook);

	g_array_append_val(choosing->uses, use);
}

static bool has_condition(const Choosing *choosing)
{
	return choosing->probe && choosing->probe->spec->condition;
}

/* Adds the hook at each return of a function, those of its tail calls included. False if some are missing. */
static bool add_returns(const Choosing *choosing, Code function, union inside_hook own,
                        union inside_hook tailed)
{
	g_autoptr(GArray) exits = g_array_new(FALSE, FALSE, sizeof(SiteUse));
	ReturnWatch watch;

	if (!returns_watch(choosing->outliner->placement, function.image, function.address, &(Site){0},
	                   RETURNS_AT_EXITS, exits, &watch, NULL))
		return false;
	for (guint i = 0; i < exits->len; i++) {
		const SiteUse *exit = &g_array_index(exits, SiteUse, i);

		if (exit->roles & ROLE_RETURN)
			add_use(choosing, (Code){exit->image, exit->address}, i < watch.own_returns ? own : tailed);
	}
	return !watch.has_unseen;
}

static bool reads_result(const ValuePlan *plan)
{
	ARRAY_FOREACH (const Value, value, plan->values)
		if (value->at_return && value->fetch.base != BASE_BUILTIN)
			return true;
	return false;
}

static bool plan_condition(Choosing *choosing, Code entry, const Site *site, union inside_hook *hook,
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

		if (plan_tests_return(plan)) {
			hook->flags |= INSIDE_HOLDS;
			choosing->needs_result |= reads_result(plan);
		}
		return plan && plans_add(choosing->plans, binding->point, plan, &hook->plan, error);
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

static bool add_entry(Choosing *choosing, Code entry, GError **error)
{
	Timed *timed = choosing->timed;
	union inside_hook hook = {.role = INSIDE_ENTER};
	Site site;

	if (!returns_choose_entry(choosing->outliner->placement, entry.image->module,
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

	bool is_planned = !has_condition(choosing) || plan_condition(choosing, entry, &site, &hook, error);
	SiteUse use = use_at(choosing, (Code){entry.image, site.address}, hook);

	use.roles |= ROLE_ENTRY;
	use.past_entry = (int32_t)(site.address - entry.address);
	uses_add_site(choosing->uses, use, &site);
	site_clear(&site);
	return is_planned;
}

/* Wherever a function goes by jumps, it comes back to its caller. */
static void add_caller(const Choosing *choosing, Code return_address)
{
	CallSite call;

	if (!calls_find_returning_to(return_address.image->module, return_address.address, &call) || !call.back)
		return;
	if (choosing->needs_result && call.back != return_address.address)
		arming_note(choosing->notes,
		            "calls that leave by such a jump are left out where their result cannot be seen");
	else
		add_use(choosing, (Code){return_address.image, call.back},
		        (union inside_hook){.role = INSIDE_LEAVE,
		                            .flags = INSIDE_IN_CALLER,
		                            .distance = call.back - return_address.address,
		                            .frame_offset = call.back_offset});
}

static bool add_answers(const Choosing *choosing, const Callee *callee, uint16_t number)
{
	g_autoptr(GArray) entries = callee_entries(choosing->outliner, callee);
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
		call->shown.note = store_text(choosing->outliner->store, obstacle);
		arming_note(choosing->notes, "self time includes calls that cannot be timed");
		return;
	}
	if (!timed->parent && !has_condition(choosing))
		hook.flags |= INSIDE_ADOPTS;
	if (site->back) {
		add_use(choosing, (Code){outlined->image, site->back},
		        (union inside_hook){.role = INSIDE_BACK, .call = number, .frame_offset = site->back_offset});
	} else if (!site->is_tail && !site->never_returns && !add_answers(choosing, &call->callee, number)) {
		hook.flags |= INSIDE_ONLY_COUNTS;
		call->shown.note = store_text(choosing->outliner->store,
		                              "counted, not timed: it returns into a tight loop, or to code that "
		                              "cannot be probed");
		arming_note(choosing->notes, "self time includes calls that cannot be timed");
	}

	SiteUse use = use_at(choosing, (Code){outlined->image, site->instruction.address}, hook);

	use.taken_when = site->instruction.taken_when;
	use.origin = site;
	g_array_append_val(choosing->uses, use);
}

static struct recipe recipe_of(const Formula *formula, uint64_t address)
{
	const Sum *sum = &formula->sum;

	return (struct recipe){
		.offset = sum->base == NO_REGISTER ? sum->offset - (int64_t)address : sum->offset,
		.base = sum->base == NO_REGISTER ? NO_BASE : (uint8_t)sum->base,
		.index = (uint8_t)sum->index,
		.scale = sum->index == NO_REGISTER ? 0 : sum->scale,
		.loads = formula->in_memory,
		.exists = formula->is_known,
	};
}

/* These are facts about the instruction, so levels that share it write the same. */
static void describe_call(volatile struct inside_site *row, const CallSite *call)
{
	row->frame_address = recipe_of(&call->frame_address, call->instruction.address);
	row->target = recipe_of(&call->pointer, call->instruction.address);
	row->call_length = call->instruction.length;
}

/* What ends a call comes on before what begins one, and a function's calls before its entry. */
static int lateness(const SiteUse *use)
{
	union inside_hook hook = {.bits = use->hook.bits};

	return hook.role == INSIDE_ENTER ? 2 : hook.role == INSIDE_CALL;
}

static int compare_lateness(const void *left, const void *right)
{
	return lateness(left) - lateness(right);
}

GArray *timed_reserve_uses(const Outliner *outliner, Plans *plans, SiteTable *sites, Timed *timed,
                           const TracedProbe *probe, GString *notes, GError **error)
{
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(SiteUse));
	Choosing choosing = {outliner, plans, timed, probe, uses, notes, false};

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
	g_array_sort(uses, compare_lateness);
	if (!site_table_reserve(sites, &INSIDE_HANDLER, uses, error))
		return NULL;
	ARRAY_FOREACH (SiteUse, use, uses) {
		((volatile struct inside_site *)site_table_row(sites, use->id))->is_stepped = !use->emulated;
		if (use->origin)
			describe_call(site_table_row(sites, use->id), g_steal_pointer(&use->origin));
	}
	return g_steal_pointer(&uses);
}
