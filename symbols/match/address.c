#include "symbols/match/made.h"

#include "symbols/error.h"
#include "symbols/functions/frames.h"
#include "symbols/functions/functions.h"
#include "symbols/functions/twins.h"
#include "symbols/module/advice.h"
#include "symbols/sites/sites.h"

#include <inttypes.h>

static PlaceKind kind_at(Module *module, uint64_t address, const CodeRange *range)
{
	const NamedBody *body = functions_body_at(module, address);

	if (address != range->start)
		return PLACE_INSIDE;
	if (!body)
		return site_is_entry(module, address) ? PLACE_ENTRY : PLACE_INSIDE;
	return body->kind == BODY_WHOLE ? PLACE_ENTRY : body->kind == BODY_COLD ? PLACE_INSIDE : PLACE_CLONE;
}

bool address_point_add(PointList *out, Module *module, uint64_t address, GError **error)
{
	const char *name = module_facts(module)->name;
	g_autofree char *obstacle = advice_obstacle(module);
	CodeRange range;

	if (!module_is_code(module, address))
		return refuse(error, ERROR_NOT_FOUND,
		              "0x%" PRIx64
		              " is not in the code of %s; give the address that nm or objdump shows for the file.",
		              address, name);
	if (!module_code_range(module, address, &range))
		return refuse(error, ERROR_UNSUPPORTED,
		              "0x%" PRIx64 " is in no known function of %s, so it may be in the middle of an "
		              "instruction; choose an address in one.",
		              address, name);
	if (address != range.start && !obstacle && !site_is_boundary(module, address))
		return refuse(error, ERROR_UNSUPPORTED,
		              "0x%" PRIx64
		              " in %s is not the start of an instruction; take an address from objdump -d.",
		              address, name);
	g_autoptr(GArray) frames = frames_at(module, address);
	const SourceFrame *inner = &g_array_index(frames, SourceFrame, 0);
	const NamedBody *body = functions_body_at(module, address);
	Place place = {.kind = kind_at(module, address, &range), .address = address};
	bool is_plain = body && (body->kind == BODY_WHOLE || body->kind == BODY_CLONE);
	g_autofree char *spec =
		spec_spell_point(&(Spec){.kind = POINT_ADDRESS, .module = (char *)name, .address = address});
	g_autofree char *label = is_plain && address == range.start
	                             ? g_strdup(body->name)
	                             : g_strdup_printf("%s+0x%" PRIx64, is_plain ? body->name : name,
	                                               is_plain ? address - range.start : address);
	g_autofree char *twins = twins_mark_places(module, &place, 1, NULL);

	point_list_add(out, &(Point){
							.kind = !body && place.kind == PLACE_ENTRY ? POINT_FUNCTION : POINT_ADDRESS,
							.name = label,
							.spec = spec,
							.file = inner->file,
							.line = inner->line,
							.places = &place,
							.place_count = 1,
							.obstacle = obstacle,
							.caveat = twins,
						});
	return true;
}
