#include "symbols/places/region.h"

#include "symbols/code/fragments.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/functions/instances.h"
#include "symbols/module/extents.h"

bool routine_entry(Module *module, uint64_t address, uint64_t *entry)
{
	Dwarf_Die function;
	CodeRange range;

	if (scopes_function_at(module, address, &function))
		return function_entry_of(module, &function, entry);
	if (!module_code_range(module, address, &range))
		return false;
	*entry = range.start;
	return true;
}

Routine *routine_read(Module *module, uint64_t address)
{
	Dwarf_Die unit, function;
	uint64_t entry;

	if (!module_facts(module)->native || !scopes_unit_at(module, address, &unit) ||
	    !routine_entry(module, address, &entry))
		return NULL;
	bool is_described = scopes_function_at(module, address, &function);
	Routine *routine = g_new(Routine, 1);

	*routine = (Routine){
		.module = module,
		.unit = unit,
		.body = body_read(module, entry),
		.rows = rows_of_unit(module, &unit),
		.instances =
			is_described ? instances_within(module, &function) : g_array_new(FALSE, FALSE, sizeof(Instance)),
	};
	return routine;
}

void routine_free(Routine *routine)
{
	if (!routine)
		return;
	body_free(routine->body);
	g_array_unref(routine->instances);
	g_free(routine);
}

guint routine_step_at(const Routine *routine, uint64_t address)
{
	const Step *step = body_step_at(routine->body, address);

	return step ? (guint)(step - body_step(routine->body, 0)) : NO_STEP;
}

void routine_successors(const Routine *routine, guint step, guint successors[2])
{
	const Instruction *instruction = routine_instruction(routine, step);
	bool jumps = (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP) &&
	             body_step(routine->body, step)->route == ROUTE_WITHIN;

	successors[0] = instruction->flow <= FLOW_BRANCH
	                    ? routine_step_at(routine, instruction->address + instruction->length)
	                    : NO_STEP;
	successors[1] = jumps ? routine_step_at(routine, instruction->target) : NO_STEP;
}

Region *region_new(const Routine *routine, PlaceKind kind)
{
	Region *region = g_new(Region, 1);

	*region =
		(Region){.routine = routine, .kind = kind, .members = g_new0(bool, routine->body->steps->len + 1)};
	return region;
}

void region_free(Region *region)
{
	if (region)
		g_free(region->members);
	g_free(region);
}

void region_include(Region *region, Dwarf_Die *instance)
{
	GArray *steps = region->routine->body->steps;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(instance, at, &base, &start, &end)) > 0;) {
		for (size_t i = extents_count_up_to(steps, start - 1);
		     i < steps->len && routine_instruction(region->routine, (guint)i)->address < end; i++)
			region->members[i] = true;
	}
}

static void *new_repeat_lists(Module *module G_GNUC_UNUSED)
{
	return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static void free_repeat_lists(void *lists)
{
	g_hash_table_unref(lists);
}

/* A copy of a zero-terminated array that lasts as long as the module. */
static const uint64_t *keep_repeats(Module *module, const GArray *repeats)
{
	static const ModuleCache cache = {new_repeat_lists, free_repeat_lists};
	GHashTable *lists = module_cache(module, &cache);
	g_autoptr(GBytes) wanted = g_bytes_new(repeats->data, (repeats->len + 1) * sizeof(uint64_t));

	if (!g_hash_table_contains(lists, wanted))
		g_hash_table_add(lists, g_bytes_ref(wanted));
	return g_bytes_get_data(g_hash_table_lookup(lists, wanted), NULL);
}

/* Whether a loop is one that the region itself runs, or one that comes after it, rather than one around it.
 */
static bool loops_within_one_execution(const Region *region, guint head, guint jump)
{
	bool only_own = region->members[jump], only_later = region->line.file != NULL;

	for (guint step = head; step <= jump; step++) {
		const Instruction *instruction = routine_instruction(region->routine, step);
		SourcePosition position = rows_describing(region->routine->rows, instruction->address)->position;

		if (!position.file || instruction->flow == FLOW_FILLER)
			continue;
		only_own &= region->members[step];
		only_later &= !region->members[step] &&
		              !(position.file == region->line.file && position.line >= region->first_line &&
		                position.line < region->line.line);
	}
	return only_own || (only_later && jump >= head);
}

static bool is_filler(const Routine *routine, guint step)
{
	return step < routine->body->steps->len && routine_instruction(routine, step)->flow == FLOW_FILLER;
}

/* The label that the padding at a step aligns; the step itself if it is no such padding. */
static guint skip_padding(const Routine *routine, guint step)
{
	for (guint at = step; is_filler(routine, at);) {
		guint successors[2];

		routine_successors(routine, at, successors);
		at = successors[0];
		if (at != NO_STEP && body_jumps_to(routine->body, routine_instruction(routine, at)->address))
			return at;
	}
	return step;
}

/* The first step of the straight run that leads to this one. */
static guint start_of_run(const Routine *routine, guint step)
{
	while (step > 0 && !body_jumps_to(routine->body, routine_instruction(routine, step)->address) &&
	       routine_instruction(routine, step - 1)->flow < FLOW_BRANCH)
		step--;
	return step;
}

static bool is_taken(const GArray *places, uint64_t address)
{
	for (guint i = 0; i < places->len; i++) {
		if (g_array_index(places, Place, i).address == address)
			return true;
	}
	return false;
}

/* Executions with no code between them start at one address, which can count only one; the next instruction
 * serves. */
static uint64_t free_address_from(const Routine *routine, guint step, const GArray *places)
{
	guint successors[2];

	while (is_taken(places, routine_instruction(routine, step)->address) &&
	       routine_instruction(routine, step)->flow <= FLOW_FILLER) {
		routine_successors(routine, step, successors);
		if (successors[0] == NO_STEP ||
		    body_jumps_to(routine->body, routine_instruction(routine, successors[0])->address))
			break;
		step = successors[0];
	}
	return routine_instruction(routine, step)->address;
}

/*
 * A start that is marked just before a loop has the address of the loop's head. Where padding aligns the
 * head, the mark is on one side of it or the other, which settles the matter.
 */
void region_add_start(const Region *region, guint step, bool is_marked, GArray *places)
{
	const Routine *routine = region->routine;
	guint start = body_jumps_to(routine->body, routine_instruction(routine, step)->address)
	                  ? step
	                  : skip_padding(routine, step);
	guint head = is_marked ? start : start_of_run(routine, start);
	bool is_before_label = is_marked && start != step;
	bool is_after_label =
		is_marked && start == step && step > 0 && is_filler(routine, step - 1) && !region->members[step - 1];
	g_autoptr(GArray) repeats = g_array_new(TRUE, FALSE, sizeof(uint64_t));
	Place place = {.kind = region->kind, .address = free_address_from(routine, start, places)};

	for (guint jump = 0; jump < routine->body->steps->len && !is_after_label &&
	                     body_jumps_to(routine->body, routine_instruction(routine, head)->address);
	     jump++) {
		guint successors[2];

		if (routine_instruction(routine, jump)->target != routine_instruction(routine, head)->address)
			continue;
		routine_successors(routine, jump, successors);
		if (successors[1] == head && (is_before_label || loops_within_one_execution(region, head, jump)))
			g_array_append_val(repeats, routine_instruction(routine, jump)->address);
	}
	place.repeats = repeats->len > 0 ? keep_repeats(routine->module, repeats) : NULL;
	g_array_append_val(places, place);
}

/* Where gcc merges the tails of two paths, it keeps the marks of both, though only one is passed. */
static bool is_marked_again(const Region *region, const guint *marks, guint step)
{
	enum {
		LONGEST_WAY = 16
	};
	guint successors[2];

	for (int i = 0; i < LONGEST_WAY; i++) {
		Flow flow = routine_instruction(region->routine, step)->flow;

		if (flow != FLOW_JUMP && flow != FLOW_FILLER && (flow != FLOW_ON || region->members[step]))
			return false;
		routine_successors(region->routine, step, successors);
		step = successors[flow == FLOW_JUMP];
		if (step == NO_STEP)
			return false;
		if (marks[step] > 0)
			return body_jumps_to(region->routine->body, routine_instruction(region->routine, step)->address);
	}
	return false;
}

void region_add_marked_starts(const Region *region, const guint *marks, GArray *places)
{
	const Routine *routine = region->routine;

	for (guint step = 0; step < routine->body->steps->len; step++) {
		if (marks[step] == 0)
			continue;
		bool is_label = body_jumps_to(routine->body, routine_instruction(routine, step)->address);
		guint count = is_label ? 1 : marks[step] - is_marked_again(region, marks, step);

		while (count-- > 0)
			region_add_start(region, step, true, places);
	}
}
