#include "symbols/functions/frames.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/functions/functions.h"
#include "symbols/spec/spec.h"

#include <dwarf.h>
#include <inttypes.h>

static void clear_frame(void *data)
{
	SourceFrame *frame = data;

	g_free(frame->function);
	g_free(frame->spec);
	g_free(frame->file);
}

static void add_frame(GArray *frames, const Function *function, SourcePosition position, bool inlined)
{
	SourceFrame frame = {g_strdup(function->name), g_strdup(function->spec), g_strdup(position.file),
	                     position.line, inlined};

	g_array_append_val(frames, frame);
}

static void add_nameless_frame(GArray *frames, Module *module, uint64_t address, SourcePosition position)
{
	const char *name = module_facts(module)->name;
	CodeRange range = {.start = address};
	bool has_start = module_code_range(module, address, &range);
	SourceFrame frame = {
		.function = g_strdup_printf("%s+0x%" PRIx64, name, range.start),
		.file = g_strdup(position.file),
		.line = position.line,
	};

	if (has_start)
		frame.spec =
			spec_spell_point(&(Spec){.kind = POINT_ADDRESS, .module = (char *)name, .address = range.start});
	g_array_append_val(frames, frame);
}

GArray *frames_at(Module *module, uint64_t address)
{
	module_notice_loss(module);
	GArray *frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
	g_autoptr(GArray) scopes = scopes_at(module, address);
	SourcePosition position = source_of_address(module, address);
	NamedBody *body = functions_body_at(module, address);
	const Function *outer = body ? functions_of_body(module, body, true) : NULL;
	Dwarf_Die unit;

	g_array_set_clear_func(frames, clear_frame);
	scopes_unit_at(module, address, &unit);
	for (guint i = scopes->len; i-- > 1;) {
		Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
		const Function *function =
			dwarf_tag(scope) == DW_TAG_inlined_subroutine ? functions_of_die(module, &unit, scope) : NULL;

		if (function) {
			add_frame(frames, function, position, true);
			position = source_of_call(module, scope);
		}
	}
	if (!outer && scopes->len > 0)
		outer = functions_of_die(module, &unit, &g_array_index(scopes, Dwarf_Die, 0));
	if (outer)
		add_frame(frames, outer, position, false);
	else
		add_nameless_frame(frames, module, address, position);
	/* The kernel probes files, and the vDSO is none. */
	for (guint i = 0; i < frames->len && module_facts(module)->fd < 0; i++)
		g_clear_pointer(&g_array_index(frames, SourceFrame, i).spec, g_free);
	return frames;
}
