/* Attaches points in user code: functions, lines, addresses and markers. */
#include "engine/attach/backend.h"

#include <inttypes.h>

#include "engine/arrays.h"
#include "engine/attach/indirect.h"
#include "symbols/error.h"
#include "symbols/sites.h"

#define SITES_DESCRIBED 3

static bool is_entry(const Place *place)
{
	return place->kind == PLACE_ENTRY || place->kind == PLACE_CLONE;
}

/* A site that suits every measure is preferred, since a probe that moves may count a call twice or not at
 * all. */
static bool choose_site(const Tracer *tracer, Module *module, const Place *place, Site *site, GError **error)
{
	if (tracer->host->settings.sites_at_entry)
		return site_choose(module, place, 0, site, error);
	if (site_choose(module, place, SITE_MAY_MOVE | SITE_KEEPS_ARGUMENTS | SITE_KEEPS_RETURN, site, NULL)) {
		if (site->emulated)
			return true;
		site_clear(site);
	}
	return site_choose(module, place, SITE_MAY_MOVE, site, error);
}

static void use_site(GArray *uses, SiteUse use, const Site *site)
{
	use.address = site->address;
	use.stack_depth = site->stack_depth;
	use.roles |= array_length(site->repeats) > 0 ? ROLE_REPEATED : 0;
	g_array_append_val(uses, use);
	ARRAY_FOREACH (const Jump, jump, site->repeats) {
		SiteUse repeat = {
			.image = use.image,
			.address = jump->address,
			.roles = ROLE_REPEATS,
			.taken_when = jump->taken_when,
			.repeated_address = site->address,
		};

		g_array_append_val(uses, repeat);
	}
}

static void describe_site(GString *text, guint index, const Place *place, const Site *site)
{
	if (index == SITES_DESCRIBED)
		g_string_append(text, ", ...");
	if (index >= SITES_DESCRIBED)
		return;
	g_string_append_printf(text, "%s0x%" PRIx64, text->len ? ", " : "", place->address);
	if (site->address != place->address)
		g_string_append_printf(text, "%+" PRId64, (int64_t)(site->address - place->address));
	g_string_append(text, site->emulated ? " (emulated)" : " (single-stepped)");
}

static void *prepare(Tracer *tracer, const Binding *binding, Arming *arming, GError **error)
{
	Image *image = binding->image;
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(SiteUse));
	g_autoptr(GArray) places = indirect_resolve_places(tracer, image, binding->point, error);

	if (!places)
		return NULL;
	arming->measures &= MEASURE_COUNT | MEASURE_STACKS;
	for (guint i = 0; i < places->len; i++) {
		const Place *place = &g_array_index(places, Place, i);
		SiteUse use = {
			.image = image, .semaphore = place->semaphore, .roles = is_entry(place) ? ROLE_ENTRY : 0};
		Site site;

		if (!choose_site(tracer, image->module, place, &site, error))
			return NULL;
		use.hook.probe = arming->probe;
		use.hook.flags = HOOK_ON | (arming->measures & MEASURE_STACKS ? HOOK_STACKS : 0);
		use_site(uses, use, &site);
		describe_site(arming->sites, i, place, &site);
		site_clear(&site);
	}
	return site_table_reserve(tracer->sites, uses, error) ? g_steal_pointer(&uses) : NULL;
}

static void commit(Tracer *tracer)
{
	links_commit(tracer->links);
}

static bool check(Tracer *tracer, void *prepared, GError **error)
{
	return site_table_check(tracer->sites, prepared, error);
}

static void swap(Tracer *tracer, void *armed, void *prepared)
{
	site_table_switch(tracer->sites, armed, prepared);
}

static void discard(Tracer *tracer, void *prepared)
{
	site_table_release(tracer->sites, prepared);
	g_array_unref(prepared);
}

const Backend USER_BACKEND = {prepare, commit, check, swap, discard};
