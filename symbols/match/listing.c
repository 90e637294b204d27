#include "symbols/match/listing.h"

#include "symbols/code/body.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/functions/frames.h"
#include "symbols/functions/functions.h"
#include "symbols/match/made.h"
#include "symbols/places/lines.h"

#include <dwarf.h>

static SourcePosition declaration_at(Module *module, uint64_t address, const char *spec)
{
	g_autoptr(GArray) scopes = scopes_at(module, address);
	Dwarf_Die unit;

	if (scopes->len == 0 || !scopes_unit_at(module, address, &unit))
		return source_of_address(module, address);
	for (guint i = 1; i < scopes->len; i++) {
		Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
		const Function *function =
			dwarf_tag(scope) == DW_TAG_inlined_subroutine ? functions_of_die(module, &unit, scope) : NULL;

		if (function && g_strcmp0(function->spec, spec) == 0)
			return source_of_declaration(module, scope);
	}

	SourcePosition declared = source_of_declaration(module, &g_array_index(scopes, Dwarf_Die, 0));

	return declared.file ? declared : source_of_address(module, address);
}

static const SourceFrame *frame_of(const GArray *frames, const char *spec, bool or_outermost)
{
	for (guint i = frames->len; i-- > 0;)
		if (g_strcmp0(g_array_index(frames, SourceFrame, i).spec, spec) == 0)
			return &g_array_index(frames, SourceFrame, i);
	return or_outermost ? &g_array_index(frames, SourceFrame, frames->len - 1) : NULL;
}

/* Debug information says where a function starts, but only its code says where it ends. */
static uint32_t last_line_of(Module *module, uint64_t address, const char *spec, SourcePosition first)
{
	CodeRange range;
	g_autoptr(Body) body = module_facts(module)->native && module_code_range(module, address, &range)
	                           ? body_read(module, range.start)
	                           : NULL;
	g_autoptr(GArray) at_start = frames_at(module, address);
	bool is_outermost = !frame_of(at_start, spec, true)->inlined;
	SourcePosition previous = {0};
	uint32_t last = first.line;

	for (guint i = 0; body && i < body->steps->len; i++) {
		uint64_t at = body_step(body, i)->instruction.address;
		SourcePosition position = source_of_address(module, at);

		if (position.file == previous.file && position.line == previous.line)
			continue;
		previous = position;

		g_autoptr(GArray) frames = frames_at(module, at);
		const SourceFrame *own = frame_of(frames, spec, is_outermost);

		if (own && g_strcmp0(own->file, first.file) == 0)
			last = MAX(last, own->line);
	}
	return last;
}

static char *prefix_of_lines(Module *module, const char *file, uint32_t line)
{
	const ModuleFacts *facts = module_facts(module);
	g_autoptr(PointList) list = point_list_new(facts->name, facts->path);

	line_points_add(list, module, file, line, NULL);
	point_list_finish(list);

	const char *colon = list->count > 0 ? strrchr(list->points[0].spec, ':') : NULL;

	return colon ? g_strndup(list->points[0].spec, colon + 1 - list->points[0].spec) : NULL;
}

Listing listing_at(Module *module, uint64_t address, const char *spec)
{
	SourcePosition first = declaration_at(module, address, spec);

	if (!first.file || !first.line)
		return (Listing){0};

	g_autoptr(GArray) with_code = lines_with_code(module, first.file);
	Listing listing = {
		.file = g_strdup(first.file),
		.first_line = first.line,
		.last_line = last_line_of(module, address, spec, first),
		.lines = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
	};

	for (guint i = 0; i < with_code->len; i++) {
		uint32_t line = g_array_index(with_code, uint32_t, i);

		if (line < listing.first_line || line > listing.last_line)
			continue;
		g_array_append_val(listing.lines, line);
		if (!listing.line_prefix)
			listing.line_prefix = prefix_of_lines(module, first.file, line);
	}
	return listing;
}

void listing_clear(Listing *listing)
{
	g_free(listing->file);
	g_free(listing->line_prefix);
	g_clear_pointer(&listing->lines, g_array_unref);
}
