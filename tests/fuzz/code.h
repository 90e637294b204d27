/* Runs the row builder, the site finder and the value planner over a file, and aborts if they break a
 * promise. */
#pragma once

#include "symbols/sites/exits.h"
#include "symbols/unwind/unwind.h"
#include "symbols/values/values.h"

#include <sys/mman.h>
#include <unistd.h>

#define FUNCTIONS_TRIED 48

static bool read_pattern(void *context, uint64_t address, uint64_t *word)
{
	(void)context;
	*word = address * 3;
	return address % 64 != 0;
}

static void check_rows(Module *module)
{
	g_autoptr(GArray) rows = unwind_rows_build(module);
	for (guint i = 1; i < rows->len; i++)
		g_assert(g_array_index(rows, UnwindRow, i - 1).address < g_array_index(rows, UnwindRow, i).address);
	g_assert(rows->len == 0 || g_array_index(rows, UnwindRow, rows->len - 1).kind == UNWIND_NONE);
}

static void check_safe(Module *module, uint64_t address)
{
	size_t available;
	const uint8_t *bytes = module_bytes(module, address, &available);
	Instruction instruction;
	g_assert(bytes && processor_decode(bytes, available, address, &instruction) && !instruction.hazard);
}

static void check_values(Module *module, const Place *place, const Site *site, const char *text)
{
	g_autoptr(Spec) spec = spec_parse(text, NULL);
	Point point = {.kind = place->marker_arguments ? POINT_USDT : POINT_FUNCTION, .name = "inlined"};
	g_autoptr(ValuePlan) plan = values_plan(module, &point, place, site, spec, true, NULL);
	g_autoptr(GString) shown = g_string_new(NULL);
	g_assert(!plan || plan->values->len <= VALUES_MAX);
	for (guint i = 0; plan && i < plan->values->len; i++) {
		const Value *value = &g_array_index(plan->values, Value, i);
		g_assert(value->fetch.loads <= VALUE_LOADS_MAX && value->fetch.size <= 8 &&
		         value->fetch.base_register < REGISTER_COUNT);
		value_append(value, &(Fetched){.number = 5, .string = ""}, shown);
	}
	g_assert(g_utf8_validate(shown->str, -1, NULL));
}

static void check_place(Module *module, Place place, SiteNeeds needs)
{
	Site site;
	if (!site_choose(module, &place, needs, &site, NULL))
		return;
	check_safe(module, site.address);
	check_values(module, &place, &site, "f");
	check_values(module, &place, &site, "f arg0->next->pairs[1].second counter if arg0->level < 3");
	site_clear(&site);
}

static void check_function(Module *module, const Extent *extent, SiteNeeds needs)
{
	uint64_t middle = extent->start + (extent->end - extent->start) / 8 * 4;
	size_t available;
	const uint8_t *bytes = module_bytes(module, extent->start, &available);
	g_autofree char *operands = bytes ? g_strndup((const char *)bytes, MIN(available, 64)) : NULL;
	check_place(module, (Place){.kind = PLACE_ENTRY, .address = extent->start}, needs);
	check_place(module, (Place){.kind = PLACE_INLINED, .address = middle}, needs);
	check_place(module, (Place){.kind = PLACE_INSIDE, .address = middle}, needs);
	check_place(module, (Place){.kind = PLACE_INSIDE, .address = extent->start, .marker_arguments = operands},
	            needs);
	exits_allow_return_probe(module, extent->start);
	Exits exits;
	if (exits_find(module, extent->start, &exits, NULL)) {
		for (guint i = 0; i < exits.returns->len; i++)
			check_safe(module, g_array_index(exits.returns, uint64_t, i));
		for (guint i = 0; i < exits.tail_jumps->len; i++)
			check_safe(module, g_array_index(exits.tail_jumps, Jump, i).address);
		exits_clear(&exits);
	}
	UnwindState state = {.known = UINT32_MAX, .pc = middle};
	unwind_step(module, 0, &state, read_pattern, NULL);
	unwind_keeps_frame_pointer(module, middle);
}

/* False if the bytes are no file that could be traced. */
static bool check_code(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	g_assert(fd >= 0 && write(fd, data, size) == (ssize_t)size);
	g_autoptr(Module) module = module_open_fd(fd, "input", NULL, NULL);
	if (!module || !module_facts(module)->native)
		return false;
	check_rows(module);
	const GArray *extents = module_extents(module);
	for (guint i = 0; i < MIN(extents->len, FUNCTIONS_TRIED); i++)
		check_function(module, &g_array_index(extents, Extent, i), (SiteNeeds)((size + i) % 8));
	return true;
}
