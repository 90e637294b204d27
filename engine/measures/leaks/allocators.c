#include "engine/measures/leaks/allocators.h"

#include "engine/attach/indirect.h"
#include "engine/attach/returns.h"
#include "engine/measures/leaks/interfaces.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"

typedef struct {
	Placement *placement;
	Store *store;
	Image *image;
	GArray *uses;
	GHashTable *entries; /* that have been met, since many names are aliases */
	GPtrArray *unseen;
} Finder;

/* The one that holds it at the site, or NO_REGISTER. */
static int argument_register(const Site *site, int number)
{
	return site_find_register(site, processor_facts()->c.arguments[MAX(number, 1) - 1]);
}

/* Functions share exits, and may share an entry's site. */
static SiteUse *use_at(const Finder *finder, Image *image, uint64_t address, const char *function)
{
	ARRAY_FOREACH (SiteUse, use, finder->uses) {
		if (use->image == image && use->address == address)
			return use;
	}

	SiteUse use = {.image = image,
	               .address = address,
	               .emulated = site_is_emulated(image->module, address),
	               .origin = function};

	g_array_append_val(finder->uses, use);
	return &g_array_index(finder->uses, SiteUse, finder->uses->len - 1);
}

static bool allocates(const HeapFunction *function)
{
	return function->size || function->roles & HEAP_IS_STRING;
}

static void describe_arguments(union heap_hook *hook, const HeapFunction *function, const Site *site)
{
	hook->roles |= function->roles | (function->block ? HEAP_FREES : 0) |
	               (allocates(function) ? HEAP_ALLOCATES : 0) | (function->buffer ? HEAP_UNLESS_GIVEN : 0) |
	               (function->count ? HEAP_HAS_COUNT : 0) | (function->result ? HEAP_STORES_RESULT : 0);
	hook->block_register = argument_register(site, function->block ?: function->result ?: function->buffer);
	hook->size_register = argument_register(site, function->size);
	hook->count_register = argument_register(site, function->count);
}

static bool keeps_arguments(const Site *site, const HeapFunction *function)
{
	const int needed[] = {function->size, function->count, function->block, function->result,
	                      function->buffer};

	for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
		if (argument_register(site, needed[i]) == NO_REGISTER)
			return false;
	return true;
}

static bool add_returns(const Finder *finder, const HeapFunction *function, uint64_t entry, const Site *site,
                        GError **error)
{
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(SiteUse));
	ReturnWatch watch;

	if (!returns_watch(finder->placement, finder->image, entry, site, RETURNS_CHEAPLY, uses, &watch, error))
		return false;
	use_at(finder, finder->image, site->address, function->symbol)->return_probe = watch.by_return_probe;
	ARRAY_FOREACH (const SiteUse, use, uses) {
		if (use->roles & ROLE_RETURN)
			use_at(finder, use->image, use->address, function->symbol)->roles |= ROLE_RETURN;
	}
	if (watch.has_unseen)
		g_ptr_array_add(finder->unseen, (void *)function->symbol);
	return true;
}

static bool add_entry(const Finder *finder, const HeapFunction *function, uint64_t entry, const Site *site,
                      GError **error)
{
	if (!keeps_arguments(site, function))
		return refuse(error, ERROR_UNSUPPORTED, "its arguments are gone at the first safe instruction");
	if (allocates(function) && !add_returns(finder, function, entry, site, error))
		return false;

	SiteUse *use = use_at(finder, finder->image, site->address, function->symbol);
	union heap_hook hook = {.bits = use->hook.bits};

	describe_arguments(&hook, function, site);
	use->hook.bits = hook.bits;
	use->roles |= ROLE_ENTRY;
	use->stack_depth = site->stack_depth;
	use->past_entry = (int32_t)(site->address - entry);
	return true;
}

static bool add_function(const Finder *finder, const HeapFunction *function, uint64_t entry, GError **error)
{
	Place place = {.kind = PLACE_ENTRY, .address = entry};
	Site site;

	if (!returns_choose_entry(finder->placement, finder->image->module, &place, &site, error))
		return false;
	if (!keeps_arguments(&site, function)) {
		site_clear(&site);
		if (!safety_choose_site(&finder->placement->safety, finder->image->module, &place, 0, &site, error))
			return false;
	}

	bool added = add_entry(finder, function, entry, &site, error);

	site_clear(&site);
	return added;
}

static bool add_symbol(const Finder *finder, HeapFunction function, const char *symbol, bool exported_only,
                       GError **error)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(GError) failure = NULL;
	uint64_t address;
	bool indirect;

	if (!module_find_function(finder->image->module, symbol, exported_only, &address, &indirect))
		return true;
	function.symbol = store_text(finder->store, symbol);
	if (indirect)
		indirect_resolve(finder->placement, finder->image, address, entries, &failure);
	else
		g_array_append_val(entries, address);
	ARRAY_FOREACH (const uint64_t, entry, entries) {
		if (!failure && g_hash_table_add(finder->entries, GSIZE_TO_POINTER(*entry)))
			add_function(finder, &function, *entry, &failure);
	}
	if (failure && (function.block || function.roles & HEAP_FREES_MANY))
		return refuse(error, ERROR_UNSUPPORTED, "%s cannot be probed: %s", symbol, failure->message);
	if (failure)
		g_ptr_array_add(finder->unseen, (void *)function.symbol);
	return true;
}

static bool add_spelling(const Finder *finder, const HeapInterface *interface, const char *prefix,
                         const char *suffix, GError **error)
{
	/* What a library keeps to itself under a plain name, as the loader does, serves nobody else. */
	bool exported_only = !*prefix && !module_facts(finder->image->module)->executable;

	for (const HeapFunction *function = interface->functions; function->symbol; function++) {
		g_autofree char *symbol = g_strconcat(prefix, function->symbol, suffix, NULL);

		if (!add_symbol(finder, *function, symbol, exported_only, error))
			return false;
	}
	return true;
}

static bool add_interface(const Finder *finder, const HeapInterface *interface, GError **error)
{
	for (const char *const *prefix = interface->prefixes; *prefix; prefix++)
		for (const char *const *suffix = interface->suffixes; *suffix; suffix++)
			if (!add_spelling(finder, interface, *prefix, *suffix, error))
				return false;
	return true;
}

GArray *allocators_find_uses(Placement *placement, Store *store, Image *image, GPtrArray *unseen,
                             GError **error)
{
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(SiteUse));
	g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
	Finder finder = {placement, store, image, uses, entries, unseen};

	if (!module_facts(image->module)->native)
		return g_steal_pointer(&uses);
	for (const HeapInterface *interface = HEAP_INTERFACES; interface->functions; interface++)
		if ((!interface->applies_to || interface->applies_to(image->module)) &&
		    !add_interface(&finder, interface, error))
			return NULL;
	return g_steal_pointer(&uses);
}
