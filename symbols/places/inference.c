/*
 * LLVM and Go record which instructions belong to a line or an inlined call, but not where it begins, and
 * unrolling leaves several copies under one record. An instruction with an effect cannot be shared between
 * executions, so its copies show where those are; failing that, an execution starts where control first gets
 * in.
 */
#include "symbols/places/region.h"

#include "symbols/code/registers.h"
#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

#define LONGEST_RUN 64

static bool is_member(const Region *region, guint step)
{
	return region->members[step] &&
	       (routine_instruction(region->routine, step)->flow != FLOW_FILLER ||
	        module_is_go_code(region->routine->module, region->routine->body->entry));
}

/* Marks the steps that control reaches from one, stopping at members; or, with `forwards`, never going back.
 */
static void flood(const Region *region, guint from, bool forwards, bool *reached)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));

	g_array_append_val(pending, from);
	while (pending->len > 0) {
		guint step = g_array_index(pending, guint, pending->len - 1), successors[2];

		g_array_set_size(pending, pending->len - 1);
		if (step == NO_STEP || reached[step])
			continue;
		reached[step] = true;
		if (!forwards && is_member(region, step))
			continue;
		routine_successors(region->routine, step, successors);
		g_array_append_vals(pending, successors, forwards && successors[1] <= step ? 1 : 2);
	}
}

static bool leads_to_another(const Region *region, const GArray *ways_in, guint index)
{
	g_autofree bool *reached = g_new0(bool, region->routine->body->steps->len);

	flood(region, g_array_index(ways_in, guint, index), true, reached);
	for (guint i = index + 1; i < ways_in->len; i++) {
		if (reached[g_array_index(ways_in, guint, i)])
			return true;
	}
	return false;
}

/* Copies of a start are on one line. Any other way in is an instruction that is shared with other code. */
static void keep_alike(const Region *region, GArray *ways_in)
{
	const Row *first = NULL;

	for (guint i = 0; i < ways_in->len;) {
		const Row *row =
			rows_describing(region->routine->rows,
		                    routine_instruction(region->routine, g_array_index(ways_in, guint, i))->address);

		first = first ? first : row;
		if (row_is_on(row, first->position))
			i++;
		else
			g_array_remove_index(ways_in, i);
	}
}

/* An instruction that was hoisted into only some of the ways there is no start of its own. */
static GArray *find_ways_in(const Region *region)
{
	const Body *body = region->routine->body;
	g_autofree bool *reached = g_new0(bool, body->steps->len);
	GArray *ways_in = g_array_new(FALSE, FALSE, sizeof(guint));
	guint first = NO_STEP;

	flood(region, routine_step_at(region->routine, body->entry), false, reached);
	for (guint step = 0; step < body->steps->len; step++) {
		if (!region->members[step] &&
		    body_dispatches_to(body, routine_instruction(region->routine, step)->address))
			flood(region, step, false, reached);
	}
	for (guint step = 0; step < body->steps->len; step++) {
		if (is_member(region, step) && reached[step])
			g_array_append_val(ways_in, step);
		if (is_member(region, step))
			first = MIN(first, step);
	}
	for (guint i = ways_in->len; i-- > 0;) {
		if (i + 1 < ways_in->len && leads_to_another(region, ways_in, i))
			g_array_remove_index(ways_in, i);
	}
	keep_alike(region, ways_in);
	if (ways_in->len == 0 && first != NO_STEP)
		g_array_append_val(ways_in, first);
	return ways_in;
}

typedef enum {
	EFFECT_NONE,
	EFFECT_READS_GLOBAL,
	EFFECT_WRITES,
	EFFECT_CALLS,
} EffectKind;

/* What copies of an instruction have in common. */
typedef struct {
	EffectKind kind;
	uint64_t object; /* the callee, the global, or the offset from a pointer */
	const Row *row;
	const void *scope;
} Effect;

/* Whether the region has all of a block's code. With `if_it_branches`, that must include a branch. */
static bool holds_block(const Region *region, Dwarf_Die *scope, bool if_it_branches)
{
	g_autoptr(Region) block = region_new(region->routine, region->kind);
	bool branches = false;

	region_include(block, scope);
	for (guint step = 0; step < region->routine->body->steps->len; step++) {
		if (block->members[step] && !region->members[step])
			return false;
		branches |= block->members[step] && routine_instruction(region->routine, step)->flow == FLOW_BRANCH;
	}
	return branches || !if_it_branches;
}

/*
 * The innermost scope at an address. NULL in a block of the region's own, which may be a loop whose copies
 * all belong to one execution. A loop around the region looks the same once it is wholly unrolled, but for
 * its depth.
 */
static const void *scope_unless_own_block(const Region *region, uint64_t address)
{
	g_autoptr(GArray) scopes = scopes_at(region->routine->module, address);
	bool in_frame = false, in_callee = false;

	for (guint i = 0; i < scopes->len; i++) {
		Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
		bool is_block = dwarf_tag(scope) == DW_TAG_lexical_block;

		if (is_block && in_frame && holds_block(region, scope, region->kind == PLACE_INSIDE && !in_callee))
			return NULL;
		in_callee |= in_frame && !is_block;
		in_frame |= scope->addr == region->frame;
	}
	return scopes->len > 0 ? g_array_index(scopes, Dwarf_Die, scopes->len - 1).addr : NULL;
}

static Effect effect_of(const Region *region, guint step)
{
	const Instruction *instruction = routine_instruction(region->routine, step);
	Effects effects = code_effects(region->routine->module, instruction);
	Effect effect = {.row = rows_describing(region->routine->rows, instruction->address),
	                 .object = (uint64_t)effects.sum.offset};
	bool is_global = effects.sum.base == NO_REGISTER && effects.sum.index == NO_REGISTER;

	if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT) {
		effect.kind = EFFECT_CALLS;
		effect.object = instruction->target;
	} else if (effects.writes_memory && effects.sum.base != processor_facts()->stack_pointer) {
		effect.kind = EFFECT_WRITES;
	} else if (effects.reads_memory && is_global) {
		effect.kind = EFFECT_READS_GLOBAL;
	}
	if (effect.kind != EFFECT_NONE && (!effect.row->position.file || !(effect.scope = scope_unless_own_block(
																		   region, instruction->address))))
		effect.kind = EFFECT_NONE;
	return effect;
}

/* The strongest effect that every execution from this step has; NO_STEP if there is none. */
static guint find_landmark(const Region *region, guint step, bool *past_label)
{
	guint best = NO_STEP, successors[2];
	EffectKind best_kind = EFFECT_NONE;
	bool passed_label = false;

	for (int i = 0;
	     i < LONGEST_RUN && step != NO_STEP && routine_instruction(region->routine, step)->flow < FLOW_BRANCH;
	     i++) {
		EffectKind kind = region->members[step] ? effect_of(region, step).kind : EFFECT_NONE;

		passed_label |= i > 0 && body_jumps_to(region->routine->body,
		                                       routine_instruction(region->routine, step)->address);
		if (passed_label && best != NO_STEP)
			break;
		if (kind > best_kind) {
			best = step;
			best_kind = kind;
			*past_label = passed_label;
		}
		routine_successors(region->routine, step, successors);
		step = successors[0];
	}
	return best;
}

static GArray *find_copies(const Region *region, guint landmark)
{
	GArray *copies = g_array_new(FALSE, FALSE, sizeof(guint));
	Effect wanted = effect_of(region, landmark);

	for (guint step = 0; step < region->routine->body->steps->len; step++) {
		const Row *row =
			region->members[step]
				? rows_describing(region->routine->rows, routine_instruction(region->routine, step)->address)
				: NULL;

		if (!row || !row_is_on(row, wanted.row->position) || row->column != wanted.row->column)
			continue;
		Effect effect = effect_of(region, step);

		if (effect.kind == wanted.kind && effect.object == wanted.object && effect.scope == wanted.scope)
			g_array_append_val(copies, step);
	}
	return copies;
}

void region_add_inferred_starts(const Region *region, GArray *places)
{
	g_autoptr(GArray) ways_in = find_ways_in(region);
	bool past_label = false;
	guint landmark =
		ways_in->len > 0 ? find_landmark(region, g_array_index(ways_in, guint, 0), &past_label) : NO_STEP;
	g_autoptr(GArray) copies = landmark != NO_STEP ? find_copies(region, landmark) : NULL;
	/* Values are most likely to be intact where the execution starts, so a landmark is used only when it
	 * knows better. */
	const GArray *starts = copies && copies->len + past_label > ways_in->len ? copies : ways_in;

	for (guint i = 0; i < starts->len; i++)
		region_add_start(region, g_array_index(starts, guint, i), false, places);
}
