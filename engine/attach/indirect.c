#include "engine/attach/indirect.h"

#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

#include "engine/system/arrays.h"
#include "symbols/code/resolvers.h"
#include "symbols/error.h"
#include "symbols/places/places.h"
#include "symbols/sites/sites.h"
#include "symbols/text.h"

typedef enum {
	CHOICE_UNKNOWN,
	CHOICE_KNOWN,
	CHOICE_ELSEWHERE, /* outside the file */
	CHOICE_NONE,      /* the resolver is run only for its side effects */
} Choice;

typedef struct {
	Image *image;
	uint64_t bias;
} Loaded;

static GArray *list_loaded(const Placement *placement, uint32_t pid)
{
	GArray *loaded = g_array_new(FALSE, FALSE, sizeof(Loaded));
	g_autoptr(GArray) mappings = procfs_read_code_mappings(pid, NULL);

	for (guint i = 0; mappings && i < mappings->len; i++) {
		const MappedCode *code = &g_array_index(mappings, MappedCode, i);
		Loaded file = {.image = code->inode ? images_open_mapped(placement->scope->images, pid, code) : NULL};

		if (file.image && module_load_bias(file.image->module, code->start, code->offset, &file.bias))
			g_array_append_val(loaded, file);
	}
	return loaded;
}

/* The loader has left the choice in the linkage table of each file that has used it. */
static Choice read_choice(const Placement *placement, Image *image, uint64_t resolver, uint64_t *address)
{
	const Target *target = placement->target;

	/* A command may still be loading, or about to run another program. */
	if (target->kind != TARGET_PROCESS)
		return CHOICE_UNKNOWN;

	g_autoptr(GArray) loaded = list_loaded(placement, target->pid);
	const Loaded *home = NULL;

	ARRAY_FOREACH (const Loaded, file, loaded)
		home = file->image == image ? file : home;
	ARRAY_FOREACH (const Loaded, file, loaded) {
		uint64_t slot = home ? resolver_slot_in(file->image->module, image->module, resolver) : 0;
		struct iovec here = {address, sizeof(*address)},
					 there = {(void *)(uintptr_t)(file->bias + slot), sizeof(*address)};
		CodeRange range;

		if (!slot || process_vm_readv((pid_t)target->pid, &here, 1, &there, 1, 0) != sizeof(*address))
			continue;
		*address -= home->bias;
		/* A slot that is still unbound leads to a stub instead. */
		if (module_code_range(image->module, *address, &range) && range.start == *address &&
		    site_is_entry(image->module, *address))
			return CHOICE_KNOWN;
	}
	return CHOICE_UNKNOWN;
}

/* Foreign code is never run, but in a library that probetop has loaded too the resolver is our own. */
static Choice ask_own_copy(const Placement *placement, Image *image, uint64_t resolver, uint64_t *address)
{
	g_autoptr(GArray) own = procfs_read_code_mappings(getpid(), NULL);

	ARRAY_FOREACH (const MappedCode, code, own) {
		uint64_t bias;

		if (!g_str_has_suffix(code->path, module_facts(image->module)->name) ||
		    images_open_mapped(placement->scope->images, getpid(), code) != image ||
		    !module_load_bias(image->module, code->start, code->offset, &bias))
			continue;

		uint64_t chosen = ((uint64_t(*)(uint64_t))(bias + resolver))(getauxval(AT_HWCAP));

		if (!chosen)
			return CHOICE_NONE;
		*address = chosen - bias;
		return module_is_code(image->module, *address) ? CHOICE_KNOWN : CHOICE_ELSEWHERE;
	}
	return CHOICE_UNKNOWN;
}

static bool can_probe(Module *module, uint64_t address)
{
	Site site;
	bool can = site_choose(module, &(Place){.kind = PLACE_ENTRY, .address = address}, 0, &site, NULL);

	site_clear(&site);
	return can;
}

static bool meets_any(Module *module, uint64_t candidate, const GArray *addresses)
{
	ARRAY_FOREACH (const uint64_t, address, addresses)
		if (*address == candidate || resolver_candidates_meet(module, *address, candidate))
			return true;
	return false;
}

/*
 * Where the choice has not been made yet, every candidate is probed: a process calls just one of them,
 * whatever its environment makes it choose. Beside a likely choice, those that would spoil it are left out.
 */
bool indirect_resolve(const Placement *placement, Image *image, uint64_t resolver, GArray *addresses,
                      GError **error)
{
	uint64_t chosen;

	if (read_choice(placement, image, resolver, &chosen) == CHOICE_KNOWN) {
		g_array_append_val(addresses, chosen);
		return true;
	}

	Choice likely = ask_own_copy(placement, image, resolver, &chosen);
	g_autoptr(GArray) candidates = resolver_candidates(image->module, resolver);
	g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	bool is_ambiguous = false;

	if (likely == CHOICE_NONE)
		return refuse(error, ERROR_UNSUPPORTED, "it is an indirect function with no implementation");
	if (likely == CHOICE_ELSEWHERE)
		return refuse(error, ERROR_UNSUPPORTED, "it is served by the vDSO, which cannot be probed");
	if (likely == CHOICE_KNOWN)
		g_array_append_val(taken, chosen);
	ARRAY_FOREACH (const uint64_t, candidate, candidates) {
		if (can_probe(image->module, *candidate) && !meets_any(image->module, *candidate, taken))
			g_array_append_val(taken, *candidate);
		else
			is_ambiguous = likely != CHOICE_KNOWN;
	}
	if (is_ambiguous || taken->len == 0)
		return refuse(
			error, ERROR_UNSUPPORTED,
			"it is an indirect function whose choice is not known yet: attach to a process that has "
			"called it, or probe its implementations by name");
	g_array_append_vals(addresses, taken->data, taken->len);
	return true;
}

char *indirect_caveat(Image *image, const Point *point)
{
	for (uint32_t i = 0; i < point->place_count; i++) {
		const Place *place = &point->places[i];
		const char *twin =
			place->kind == PLACE_RESOLVER ? resolver_twin(image->module, place->address) : NULL;
		g_autofree char *name = twin ? text_escape(twin) : NULL;

		if (name)
			return g_strdup_printf("it shares its code with %s, whose calls are counted too", name);
	}
	return NULL;
}

GArray *indirect_resolve_places(const Placement *placement, Image *image, const Point *point, GError **error)
{
	g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
	g_autoptr(GArray) listed = places_of_point(image->module, point);

	ARRAY_FOREACH (const Place, place, listed) {
		if (place->kind != PLACE_RESOLVER) {
			g_array_append_val(places, *place);
			continue;
		}

		g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));

		if (!indirect_resolve(placement, image, place->address, addresses, error))
			return NULL;
		ARRAY_FOREACH (const uint64_t, address, addresses)
			g_array_append_vals(places, &(Place){.kind = PLACE_ENTRY, .address = *address}, 1);
	}
	return g_steal_pointer(&places);
}
