#include "engine/measures/leaks/heap_probes.h"

#include "engine/measures/leaks/allocators.h"
#include "engine/system/arrays.h"
#include "leaks.skel.h"
#include "symbols/error.h"

/* A file with its probes on. Its sites have consecutive ids. */
typedef struct {
	Image *image;
	GArray *sites;
	uint32_t first_id;
	bool has_served; /* through the sites that it had before */
} Allocator;

struct HeapProbes {
	ProfileRun *run;
	LinkSet *return_probes;
	LinkSet *breakpoints;
	int rows_fd;
	GHashTable *seen; /* Image */
	GArray *allocators;
	uint32_t next_id; /* ids come round again only long after their breakpoints have gone */
};

static void allocator_clear(void *allocator)
{
	g_array_unref(((Allocator *)allocator)->sites);
}

HeapProbes *heap_probes_new(ProfileRun *run, GError **error)
{
	Links *links = run->tracer->links;
	LinkSet *return_probes = links_add_set(links, leaks_bpf__elf_bytes, "on_heap_return", true);

	if (!link_set_load(return_probes, error))
		return NULL;

	HeapProbes *probes = g_new(HeapProbes, 1);

	*probes = (HeapProbes){
		.run = run,
		.return_probes = return_probes,
		.breakpoints = links_add_set(links, leaks_bpf__elf_bytes, "on_heap_site", false),
		.rows_fd = programs_map(run->tracer->programs, "heap_sites"),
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

static uint32_t id_of(const Allocator *allocator, const HeapSite *site)
{
	return (allocator->first_id + (uint32_t)(site - (const HeapSite *)allocator->sites->data)) %
	       HEAP_SITES_MAX;
}

static void write_rows(const HeapProbes *probes, const Allocator *allocator, enum heap_roles allowed)
{
	ARRAY_FOREACH (const HeapSite, site, allocator->sites) {
		uint32_t id = id_of(allocator, site);
		struct heap_site row = site->row;

		row.roles &= allowed;
		bpf_map_update_elem(probes->rows_fd, &id, &row, BPF_ANY);
	}
}

static void hold_sites(const HeapProbes *probes, const Allocator *allocator)
{
	ARRAY_FOREACH (const HeapSite, site, allocator->sites) {
		link_set_hold(probes->breakpoints, id_of(allocator, site), site->image, site->address, 0);
		if (site->return_probe)
			link_set_hold(probes->return_probes, id_of(allocator, site), site->image, site->address, 0);
	}
}

static void release_sites(const HeapProbes *probes, const Allocator *allocator)
{
	write_rows(probes, allocator, 0);
	ARRAY_FOREACH (const HeapSite, site, allocator->sites) {
		link_set_release(probes->breakpoints, id_of(allocator, site));
		if (site->return_probe)
			link_set_release(probes->return_probes, id_of(allocator, site));
	}
}

static bool check_sites(const HeapProbes *probes, const Allocator *allocator, GError **error)
{
	ARRAY_FOREACH (const HeapSite, site, allocator->sites) {
		const char *failure = link_set_failure(probes->breakpoints, id_of(allocator, site));

		if (!failure && site->return_probe)
			failure = link_set_failure(probes->return_probes, id_of(allocator, site));
		if (failure)
			return refuse(error, ERROR_UNSUPPORTED, "%s cannot be probed: %s", site->function, failure);
	}
	return true;
}

/* Frees are watched before allocations are, so that no block is seen to come and not to go. */
static bool attach(HeapProbes *probes, Image *image, GArray *sites, GError **error)
{
	Allocator allocator = {.image = image, .sites = sites, .first_id = probes->next_id};
	Links *links = probes->run->tracer->links;

	probes->next_id += sites->len;
	hold_sites(probes, &allocator);
	links_commit(links);
	if (!check_sites(probes, &allocator, error)) {
		release_sites(probes, &allocator);
		links_commit(links);
		return false;
	}
	write_rows(probes, &allocator, ~HEAP_ALLOCATES);
	write_rows(probes, &allocator, ~0);
	g_array_ref(sites);
	g_array_append_val(probes->allocators, allocator);
	return true;
}

static bool probe_file(HeapProbes *probes, Image *image)
{
	Tracer *tracer = probes->run->tracer;
	const char *name = module_facts(image->module)->name;
	g_autoptr(GPtrArray) unseen = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) sites = allocators_find_sites(tracer, image, unseen, &error);

	if (sites && sites->len == 0)
		return false;
	if (!sites || !attach(probes, image, sites, &error)) {
		profile_note(probes->run, "the blocks of %s are not tracked, since %s", name, error->message);
		return false;
	}
	if (unseen->len > 0) {
		g_ptr_array_add(unseen, NULL);

		g_autofree char *list = g_strjoinv(", ", (char **)unseen->pdata);

		profile_note(probes->run, "in %s, some blocks from %s may go unseen", name, list);
	}
	return true;
}

static bool has_served(const HeapProbes *probes, const Allocator *allocator)
{
	ARRAY_FOREACH (const HeapSite, site, allocator->sites) {
		uint32_t id = id_of(allocator, site);
		struct heap_site row;

		if (bpf_map_lookup_elem(probes->rows_fd, &id, &row) == 0 && row.has_served)
			return true;
	}
	return allocator->has_served;
}

static bool has_return_probe(const Allocator *allocator)
{
	ARRAY_FOREACH (const HeapSite, site, allocator->sites) {
		if (site->return_probe)
			return true;
	}
	return false;
}

/* While both sets of sites are on, the kernel side takes the second of two hits for a call that is passed on.
 */
void heap_probes_obey_safety(HeapProbes *probes)
{
	if (!probes->run->tracer->placement.safety.bars_return_probes)
		return;
	for (guint i = probes->allocators->len; i-- > 0;) {
		Allocator former = g_array_index(probes->allocators, Allocator, i);

		if (!has_return_probe(&former))
			continue;
		if (probe_file(probes, former.image))
			g_array_index(probes->allocators, Allocator, probes->allocators->len - 1).has_served =
				has_served(probes, &former);
		release_sites(probes, &former);
		links_commit(probes->run->tracer->links);
		g_array_remove_index(probes->allocators, i);
	}
}

unsigned heap_probes_catch_up(HeapProbes *probes)
{
	const GPtrArray *members = probes->run->tracer->scope->members;
	unsigned added = 0;

	for (guint i = 0; i < members->len; i++)
		if (g_hash_table_add(probes->seen, members->pdata[i]))
			added += probe_file(probes, members->pdata[i]);
	heap_probes_obey_safety(probes);
	return added;
}

void heap_probes_note_troubles(const HeapProbes *probes)
{
	ARRAY_FOREACH (const Allocator, allocator, probes->allocators) {
		g_autoptr(GPtrArray) texts = g_ptr_array_new();

		ARRAY_FOREACH (const HeapSite, site, allocator->sites)
			link_set_list_troubles(probes->breakpoints, id_of(allocator, site), texts);
		for (guint i = 0; i < texts->len; i++)
			profile_note(probes->run, "allocations and frees in %s may have been missed: %s",
			             module_facts(allocator->image->module)->name, (const char *)texts->pdata[i]);
	}
}

void heap_probes_remove(HeapProbes *probes)
{
	ARRAY_FOREACH (const Allocator, allocator, probes->allocators)
		release_sites(probes, allocator);
	links_commit(probes->run->tracer->links);
	g_array_set_size(probes->allocators, 0);
	g_hash_table_remove_all(probes->seen);
}

void heap_probes_list_cost_sites(const HeapProbes *probes, GArray *cost_sites)
{
	ARRAY_FOREACH (const Allocator, allocator, probes->allocators) {
		ARRAY_FOREACH (const HeapSite, site, allocator->sites) {
			uint32_t id = id_of(allocator, site);
			const CostSite both[] = {
				{COST_SOURCE(COST_OF_HEAP_SITE, id), site->emulated ? TRAP_EMULATED : TRAP_STEPPED,
			     COST_AT_ENTRY},
				{COST_SOURCE(COST_OF_HEAP_RETURN, id), TRAP_RETURN_PROBE, COST_AT_RETURN},
			};

			g_array_append_vals(cost_sites, both, 1 + site->return_probe);
		}
	}
}

const char *heap_probes_serving(const HeapProbes *probes)
{
	g_autoptr(GString) names = g_string_new(NULL);

	ARRAY_FOREACH (const Allocator, allocator, probes->allocators) {
		if (has_served(probes, allocator))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
			                       module_facts(allocator->image->module)->name);
	}
	return names->len ? store_text(probes->run->tracer->store, names->str) : NULL;
}
