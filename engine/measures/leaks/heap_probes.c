#include "engine/measures/leaks/heap_probes.h"

#include "engine/measures/leaks/allocators.h"
#include "engine/programs/call_table.h"
#include "engine/system/arrays.h"
#include "leaks.skel.h"
#include "symbols/error.h"

static const SiteHandler HEAP_HANDLER = {
	.object = leaks_bpf__elf_bytes,
	.has_return_probes = true,
	.captured_as = CAPTURE_HEAP_SITE,
	.row_bytes = sizeof(struct heap_site),
	.hooks = 1,
};

/* A file with its probes on. */
typedef struct {
	Image *image;
	GArray *uses;
} Allocator;

struct HeapProbes {
	ProfileRun *run;
	Placement *placement;
	SiteTable *sites;
	Links *links;
	GHashTable *seen; /* Image */
	GArray *allocators;
};

static void allocator_clear(void *allocator)
{
	g_array_unref(((Allocator *)allocator)->uses);
}

HeapProbes *heap_probes_new(ProfileRun *run, Placement *placement, SiteTable *sites, Links *links,
                            GError **error)
{
	if (!site_table_load(sites, &HEAP_HANDLER, error))
		return NULL;

	HeapProbes *probes = g_new(HeapProbes, 1);

	*probes = (HeapProbes){
		.run = run,
		.placement = placement,
		.sites = sites,
		.links = links,
		.seen = g_hash_table_new(NULL, NULL),
		.allocators = g_array_new(FALSE, FALSE, sizeof(Allocator)),
	};
	g_array_set_clear_func(probes->allocators, allocator_clear);
	return probes;
}

void heap_probes_free(HeapProbes *probes)
{
	if (!probes)
		return;
	g_array_unref(probes->allocators);
	g_hash_table_unref(probes->seen);
	g_free(probes);
}

static bool link_uses(const HeapProbes *probes, GArray *uses, GError **error)
{
	if (!site_table_reserve(probes->sites, &HEAP_HANDLER, uses, error))
		return false;
	links_commit(probes->links);
	ARRAY_FOREACH (const SiteUse, use, uses) {
		const char *failure = site_table_failure(probes->sites, use);

		if (failure) {
			g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED, "%s cannot be probed: %s",
			            (const char *)use->origin, failure);
			site_table_release(probes->sites, uses);
			links_commit(probes->links);
			return false;
		}
	}
	return true;
}

/* The file's SiteUses, linked but not on yet. NULL if it is no allocator, or cannot be probed. */
static GArray *link_file(const HeapProbes *probes, Image *image)
{
	const char *name = module_facts(image->module)->name;
	g_autoptr(GPtrArray) unseen = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) uses =
		allocators_find_uses(probes->placement, probes->run->tools.store, image, unseen, &error);

	if (uses && uses->len == 0)
		return NULL;
	if (!uses || !link_uses(probes, uses, &error)) {
		profile_note(probes->run, "the blocks of %s are not tracked, since %s", name, error->message);
		return NULL;
	}
	if (unseen->len > 0) {
		g_ptr_array_add(unseen, NULL);

		g_autofree char *list = g_strjoinv(", ", (char **)unseen->pdata);

		profile_note(probes->run, "in %s, some blocks from %s may go unseen", name, list);
	}
	return g_steal_pointer(&uses);
}

static volatile bool *has_served(const HeapProbes *probes, const SiteUse *use)
{
	return &((volatile struct heap_site *)site_table_row(probes->sites, use->id))->has_served;
}

/* Frees are watched before allocations are, so that no block is seen to come and not to go. */
static bool probe_file(HeapProbes *probes, Image *image)
{
	Allocator allocator = {image, link_file(probes, image)};

	if (!allocator.uses)
		return false;

	g_autoptr(GArray) frees = g_array_copy(allocator.uses);

	ARRAY_FOREACH (SiteUse, use, frees) {
		union heap_hook hook = {.bits = use->hook.bits};

		hook.roles &= ~HEAP_ALLOCATES;
		use->hook.bits = hook.bits;
		*has_served(probes, use) = false;
	}
	site_table_switch(probes->sites, NULL, frees);
	site_table_switch(probes->sites, frees, allocator.uses);
	g_array_append_val(probes->allocators, allocator);
	return true;
}

static bool has_return_probe(const Allocator *allocator)
{
	ARRAY_FOREACH (const SiteUse, use, allocator->uses) {
		if (use->return_probe)
			return true;
	}
	return false;
}

void heap_probes_obey_safety(HeapProbes *probes)
{
	if (!probes->placement->safety.bars_return_probes)
		return;
	for (guint i = probes->allocators->len; i-- > 0;) {
		Allocator *allocator = &g_array_index(probes->allocators, Allocator, i);

		if (!has_return_probe(allocator))
			continue;

		GArray *uses = link_file(probes, allocator->image);

		site_table_switch(probes->sites, allocator->uses, uses);
		site_table_release(probes->sites, allocator->uses);
		links_commit(probes->links);
		if (uses) {
			g_array_unref(allocator->uses);
			allocator->uses = uses;
		} else {
			g_array_remove_index(probes->allocators, i);
		}
	}
}

unsigned heap_probes_catch_up(HeapProbes *probes)
{
	const GPtrArray *members = probes->placement->scope->members;
	unsigned added = 0;

	for (guint i = 0; i < members->len; i++)
		if (g_hash_table_add(probes->seen, members->pdata[i]))
			added += probe_file(probes, members->pdata[i]);
	heap_probes_obey_safety(probes);
	/* This is when the basic tier learns what to copy out at the new sites. */
	programs_replay(probes->run->tools.programs, REPLAY_SO_FAR);
	return added;
}

void heap_probes_note_troubles(const HeapProbes *probes)
{
	ARRAY_FOREACH (const Allocator, allocator, probes->allocators) {
		g_autoptr(GPtrArray) texts = g_ptr_array_new();

		site_table_list_troubles(probes->sites, allocator->uses, texts);
		for (guint i = 0; i < texts->len; i++)
			profile_note(probes->run, "allocations and frees in %s may have been missed: %s",
			             module_facts(allocator->image->module)->name, (const char *)texts->pdata[i]);
	}
}

void heap_probes_sweep(const HeapProbes *probes)
{
	call_table_sweep(probes->run->tools.programs,
	                 (CallSweep){.kinds = 1 << OPEN_ALLOCATION, .takes_all = probes->allocators->len == 0});
}

void heap_probes_remove(HeapProbes *probes)
{
	ARRAY_FOREACH (const Allocator, allocator, probes->allocators) {
		site_table_switch(probes->sites, allocator->uses, NULL);
		site_table_release(probes->sites, allocator->uses);
	}
	links_commit(probes->links);
	g_array_set_size(probes->allocators, 0);
	g_hash_table_remove_all(probes->seen);
	heap_probes_sweep(probes);
}

void heap_probes_list_cost_sites(const HeapProbes *probes, GArray *cost_sites)
{
	ARRAY_FOREACH (const Allocator, allocator, probes->allocators)
		site_uses_list_costs(allocator->uses, cost_sites);
}

static bool is_serving(const HeapProbes *probes, const Allocator *allocator)
{
	ARRAY_FOREACH (const SiteUse, use, allocator->uses) {
		if (*has_served(probes, use))
			return true;
	}
	return false;
}

const char *heap_probes_serving(const HeapProbes *probes)
{
	g_autoptr(GString) names = g_string_new(NULL);

	ARRAY_FOREACH (const Allocator, allocator, probes->allocators) {
		if (is_serving(probes, allocator))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
			                       module_facts(allocator->image->module)->name);
	}
	return names->len ? store_text(probes->run->tools.store, names->str) : NULL;
}
