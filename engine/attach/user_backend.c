#include "engine/attach/user_backend.h"

#include <inttypes.h>

#include "engine/attach/indirect.h"
#include "engine/attach/return_choice.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"

#define SITES_DESCRIBED 3

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

/* One binding on its way to site uses. */
typedef struct {
	Placement *placement;
	Plans *plans;
	SiteTable *sites;
	const Binding *binding;
	Arming *arming;
	GArray *uses;
	GHashTable *taken; /* the addresses that its places have been given */
	guint placed;
	guint timed;
	GError *untimed; /* why the first place whose return is not seen is not */
} Placing;

static bool is_entry(const Place *place)
{
	return place->kind == PLACE_ENTRY || place->kind == PLACE_CLONE;
}

static bool suits_values(const Placing *placing, const Place *place, const Site *site)
{
	const Arming *arming = placing->arming;
	Neighbours neighbours = scope_neighbours(placing->placement->scope);

	if (!arming_needs_plan(arming))
		return true;
	/* A call that crashes must have its event, and one that waits for a page must have that time. */
	return !(site->may_fault &&
	         (arming->measures & (MEASURE_EVENTS | MEASURES_OF_CALLS) || arming->spec->at_return)) &&
	       values_reach_site(&neighbours, placing->binding->image->module, placing->binding->point, place,
	                         site, arming->spec, arming_shows_values(arming));
}

/* The first emulated instruction, if this probe's values can be read there; otherwise the place itself. */
static bool choose_site(const Placing *placing, const Place *place, Site *site, GError **error)
{
	Module *module = placing->binding->image->module;
	const Safety *safety = &placing->placement->safety;
	/* A few instructions on, the code may be another inlined function's, and the stack would say so. */
	bool may_move = !placing->placement->settings->sites_at_entry &&
	                (is_entry(place) || !(placing->arming->measures & MEASURE_STACKS));

	if (may_move && safety_choose_site(safety, module, place, SITE_MAY_MOVE, site, NULL)) {
		if (suits_values(placing, place, site))
			return true;
		site_clear(site);
	}
	return safety_choose_site(safety, module, place, 0, site, error);
}

static void describe_site(const Placing *placing, const Place *place, const Site *site,
                          const ReturnChoice *choice)
{
	const ReturnWatch *watch = &choice->watch;
	GString *text = placing->arming->sites;

	if (placing->placed == SITES_DESCRIBED)
		g_string_append(text, "; ...");
	if (placing->placed >= SITES_DESCRIBED)
		return;
	g_string_append_printf(text, "%s0x%" PRIx64, text->len ? "; " : "", place->address);
	if (site->address != place->address)
		g_string_append_printf(text, "%+" PRId64, (int64_t)(site->address - place->address));
	g_string_append(text, site->emulated ? " (emulated)" : " (single-stepped)");
	if (watch->by_return_probe)
		g_string_append(text, ", return probe");
	if (watch->returns)
		g_string_append_printf(text, ", %u return site%s", watch->returns, watch->returns == 1 ? "" : "s");
	if (choice->callers)
		g_string_append_printf(text, ", returns seen after %u call%s", choice->callers,
		                       choice->callers == 1 ? "" : "s");
}

/* With no entry there is nothing to test but the return value. */
static bool reports_stray_returns(const Placing *placing, const ValuePlan *plan)
{
	return placing->arming->measures & MEASURE_EVENTS && !plan_tests_entry(plan) &&
	       !plan_tests_duration(plan);
}

static bool watch_return(const Placing *placing, const Place *place, const Site *site, const ValuePlan *plan,
                         ReturnChoice *choice, GError **error)
{
	const ReturnWatch *watch = &choice->watch;
	ReturnRequest request = {
		.placement = placing->placement,
		.sites = placing->sites,
		.image = placing->binding->image,
		.function = place->address,
		.entry = site,
		.plan = plan,
		.for_running_calls = reports_stray_returns(placing, plan) && !placing->arming->is_busy &&
	                         placing->placement->target->state != TARGET_HELD,
	};
	guint before = placing->uses->len;

	if (!is_entry(place))
		return refuse(error, ERROR_UNSUPPORTED,
		              place->kind == PLACE_INLINED ? "an inlined copy has no return"
		                                           : "only a function has a return");
	if (!returns_choose(&request, placing->uses, choice, error))
		return false;
	if (choice->has_missed_calls)
		arming_note(placing->arming->notes, "it was called in a way that its file does not show, and the "
		                                    "first such calls may count as unfinished");
	if (watch->has_unseen && watch->returns == 0 && choice->callers == 0) {
		g_array_set_size(placing->uses, before);
		return refuse(error, ERROR_UNSUPPORTED,
		              "return not observable: it leaves by a jump that cannot be followed");
	}
	if (watch->has_unseen)
		arming_note(placing->arming->notes,
		            "return not observable on some paths: those calls count as unfinished");
	return true;
}

/*
 * In a command that has not started, only a function that forks can return without having been entered. Any
 * other such return is that of a function which shares its code.
 */
static bool may_be_running(const Placing *placing, const Place *place)
{
	return placing->placement->target->state != TARGET_HELD ||
	       !exits_allow_return_probe(placing->binding->image->module, place->address);
}

/* A branch may lead to a return either way, and gets one hook for both. */
static void hook_stray_returns(const Placing *placing, union hook hook, guint first, const ReturnWatch *watch)
{
	g_autoptr(GHashTable) hooked = g_hash_table_new(NULL, NULL);

	hook.flags = HOOK_STRAY_RETURN | HOOK_EVENTS | (hook.flags & HOOK_COUNTS_AT_RETURN);
	for (guint i = first; i < first + watch->own_returns; i++) {
		SiteUse *use = &g_array_index(placing->uses, SiteUse, i);

		if (g_hash_table_add(hooked, GSIZE_TO_POINTER(use->address)))
			use->hook = hook;
	}
}

static bool add_place(Placing *placing, const Place *place, GError **error)
{
	const Binding *binding = placing->binding;
	Arming *arming = placing->arming;
	g_auto(Site) site = {0};
	g_autoptr(ValuePlan) plan = NULL;
	g_autoptr(GError) unseen = NULL;
	ReturnChoice choice = {0};
	guint first_return = placing->uses->len;

	if (!choose_site(placing, place, &site, error))
		return false;
	/* The copies in an unrolled loop would all move to its branch, which has room for only a few hooks. */
	if (!g_hash_table_add(placing->taken, GSIZE_TO_POINTER(site.address)) && !is_entry(place)) {
		site_clear(&site);
		if (!safety_choose_site(&placing->placement->safety, binding->image->module, place, 0, &site, error))
			return false;
	}
	if (arming_needs_plan(arming)) {
		Neighbours neighbours = scope_neighbours(placing->placement->scope);
		Spec spec = *arming->spec;

		/* An error is followed through stripped code by what is in the result's register. */
		spec.shows_any_result = !spec.end && arming->measures & (MEASURE_EXPLAIN | MEASURE_CALLS);
		plan = values_plan_among(&neighbours, binding->image->module, binding->point, place, &site, &spec,
		                         arming_shows_values(arming), error);
		if (!plan)
			return false;
	}

	bool sees_return =
		arming_wants_return(arming, plan) && watch_return(placing, place, &site, plan, &choice, &unseen);
	SiteUse use = {
		.image = binding->image,
		.semaphore = place->semaphore,
		.roles = (is_entry(place) ? ROLE_ENTRY : 0) |
	             (sees_return ? ROLE_OPENS | choice.roles | (arming->part ? ROLE_HAS_EXITS : 0) : 0),
		.past_entry = is_entry(place) ? (int32_t)(site.address - place->address) : 0,
		.return_probe = choice.watch.by_return_probe,
	};

	if (unseen && arming_counts_at_return(arming, plan))
		return refuse(error, ERROR_UNSUPPORTED, "%s", unseen->message);
	if (unseen && !placing->untimed)
		placing->untimed = g_steal_pointer(&unseen);
	if (!arming_hook(placing->plans, arming, binding->point, plan, sees_return, &use.hook, error)) {
		g_array_set_size(placing->uses, first_return);
		return false;
	}
	if (use.hook.flags & HOOK_EXPLAINS && module_is_go_code(binding->image->module, site.address))
		use.hook.flags |= HOOK_EXPLAINS_GOROUTINE;
	if (sees_return)
		use.hook.flags |= choice.hook_flags;
	if (sees_return && reports_stray_returns(placing, plan) && may_be_running(placing, place))
		hook_stray_returns(placing, use.hook, first_return, &choice.watch);
	uses_add_site(placing->uses, use, &site);
	describe_site(placing, place, &site, &choice);
	placing->placed++;
	placing->timed += sees_return;
	return true;
}

static void note_untimed(const Placing *placing)
{
	Arming *arming = placing->arming;
	guint untimed = placing->placed - placing->timed;

	if (!placing->untimed || !(arming->measures & MEASURES_OF_CALLS))
		return;
	if (placing->timed > 0) {
		arming_note(arming->notes, "latency leaves out %u of its %u copies: %s", untimed, placing->placed,
		            placing->untimed->message);
		return;
	}
	arming->measures &= ~MEASURES_OF_CALLS;
	if (placing->binding->point->kind == POINT_FUNCTION || arming->required & MEASURES_OF_CALLS)
		arming_note(arming->notes, "no latency: %s", placing->untimed->message);
}

static void *prepare(void *self, const Binding *binding, Arming *arming, GError **error)
{
	UserProbes *probes = self;
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(SiteUse));
	g_autoptr(GArray) places =
		indirect_resolve_places(probes->placement, binding->image, binding->point, error);
	g_autofree char *caveat = indirect_caveat(binding->image, binding->point);
	g_autoptr(GError) left_out = NULL;
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	Placing placing = {.placement = probes->placement,
	                   .plans = probes->plans,
	                   .sites = probes->sites,
	                   .binding = binding,
	                   .arming = arming,
	                   .uses = uses,
	                   .taken = taken};

	if (!places)
		return NULL;
	if (caveat)
		arming_note(arming->notes, "%s", caveat);
	ARRAY_FOREACH (const Place, place, places)
		add_place(&placing, place, left_out ? NULL : &left_out);
	note_untimed(&placing);
	g_clear_error(&placing.untimed);
	if (left_out && placing.placed == 0) {
		g_propagate_error(error, g_steal_pointer(&left_out));
		return NULL;
	}
	if (left_out)
		arming_note(arming->notes, "%u of its %u copies are not counted: %s", places->len - placing.placed,
		            places->len, left_out->message);
	return site_table_reserve(probes->sites, &PROBE_HANDLER, uses, error) ? g_steal_pointer(&uses) : NULL;
}

static ValuePlan *plan_first(void *self, const Binding *binding, const Spec *spec, GError **error)
{
	UserProbes *probes = self;
	g_autoptr(GArray) places =
		indirect_resolve_places(probes->placement, binding->image, binding->point, error);
	Arming arming = {.spec = spec, .measures = spec->end ? MEASURE_STACKS : 0};
	Placing placing = {.placement = probes->placement, .binding = binding, .arming = &arming};
	g_autoptr(GError) cause = NULL;

	ARRAY_FOREACH (const Place, place, places) {
		g_auto(Site) site = {0};

		if ((is_entry(place) || !spec->at_return) &&
		    choose_site(&placing, place, &site, cause ? NULL : &cause))
			return values_plan(binding->image->module, binding->point, place, &site, spec, false, error);
	}
	if (places)
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED, "%s: %s", binding->point->name,
		            cause ? cause->message : "it has no return");
	return NULL;
}

static void commit(void *self)
{
	UserProbes *probes = self;

	links_commit(probes->links);
}

static bool check(void *self, void *prepared, GError **error)
{
	UserProbes *probes = self;

	ARRAY_FOREACH (const SiteUse, use, (const GArray *)prepared) {
		const char *failure = site_table_failure(probes->sites, use);

		if (failure)
			return refuse(error, ERROR_UNSUPPORTED, "%s (at 0x%" PRIx64 ")", failure, use->address);
	}
	return true;
}

static void swap(void *self, void *armed, void *prepared)
{
	UserProbes *probes = self;

	site_table_switch(probes->sites, armed, prepared);
}

static void mute(void *self, void *armed)
{
	UserProbes *probes = self;
	g_autoptr(GArray) hooked = g_array_copy(armed);

	ARRAY_FOREACH (SiteUse, use, (GArray *)armed)
		use->hook.bits = 0;
	site_table_switch(probes->sites, hooked, armed);
}

static void discard(void *self, void *prepared)
{
	UserProbes *probes = self;

	site_table_release(probes->sites, prepared);
	g_array_unref(prepared);
}

static void list_cost_sites(G_GNUC_UNUSED void *self, const void *armed, GArray *cost_sites)
{
	site_uses_list_costs(armed, cost_sites);
}

static void list_troubles(void *self, const void *armed, GPtrArray *texts)
{
	UserProbes *probes = self;

	site_table_list_troubles(probes->sites, armed, texts);
}

Backend user_backend(UserProbes *probes)
{
	return (Backend){.self = probes,
	                 .prepare = prepare,
	                 .plan_first = plan_first,
	                 .commit = commit,
	                 .check = check,
	                 .swap = swap,
	                 .mute = mute,
	                 .discard = discard,
	                 .list_cost_sites = list_cost_sites,
	                 .list_troubles = list_troubles};
}
