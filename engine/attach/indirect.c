#include "engine/attach/indirect.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "engine/arrays.h"
#include "symbols/error.h"

/* A resolver chooses by the processor, so in a library that probetop has loaded too it can simply be asked.
 */
bool indirect_resolve(Tracer *tracer, Image *image, uint64_t resolver, GArray *addresses, GError **error)
{
	g_autoptr(GArray) own = procfs_read_code_mappings(getpid(), NULL);

	ARRAY_FOREACH (const MappedCode, code, own) {
		uint64_t bias;

		if (!g_str_has_suffix(code->path, module_facts(image->module)->name) ||
		    images_open_mapped(tracer->images, getpid(), code) != image ||
		    !module_load_bias(image->module, code->start, code->offset, &bias))
			continue;

		uint64_t address = ((uint64_t(*)(uint64_t))(bias + resolver))(getauxval(AT_HWCAP)) - bias;

		if (!module_is_code(image->module, address))
			return refuse(error, ERROR_UNSUPPORTED, "it is served by the vDSO, which cannot be probed");
		g_array_append_val(addresses, address);
		return true;
	}
	return refuse(error, ERROR_UNSUPPORTED,
	              "it is an indirect function whose choice is not known: probe its implementations by name");
}

GArray *indirect_resolve_places(Tracer *tracer, Image *image, const Point *point, GError **error)
{
	g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));

	for (uint32_t i = 0; i < point->place_count; i++) {
		if (point->places[i].kind != PLACE_RESOLVER) {
			g_array_append_val(places, point->places[i]);
			continue;
		}

		g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));

		if (!indirect_resolve(tracer, image, point->places[i].address, addresses, error))
			return NULL;
		ARRAY_FOREACH (const uint64_t, address, addresses)
			g_array_append_vals(places, &(Place){.kind = PLACE_ENTRY, .address = *address}, 1);
	}
	return g_steal_pointer(&places);
}
