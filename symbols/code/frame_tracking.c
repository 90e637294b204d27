#include "symbols/code/frame_tracking.h"

#include "symbols/code/body.h"
#include "symbols/code/fragments.h"
#include "symbols/code/registers.h"

#define LOST INT32_MIN

/* Distances are from the frame address, down to where a register points or up to where one is saved. */
typedef struct {
	bool reached;
	int32_t stack_depth;
	int32_t frame_depth;
	int32_t fp_offset;
	int32_t return_offset;
} Tracked;

static int32_t depth_of_sum(const Tracked *frame, const Effects *effects)
{
	const ProcessorFacts *processor = processor_facts();
	const Sum *sum = &effects->sum;
	int source = sum->base == NO_REGISTER && sum->scale == 1 ? sum->index
	             : sum->index == NO_REGISTER                 ? sum->base
	                                                         : NO_REGISTER;
	int32_t depth = source == processor->stack_pointer   ? frame->stack_depth
	                : source == processor->frame_pointer ? frame->frame_depth
	                                                     : LOST;
	int32_t result;
	return depth == LOST || __builtin_sub_overflow(depth, sum->offset, &result) || result < -INT16_MAX
	           ? LOST
	           : result;
}

static Tracked after(const Tracked *before, const Effects *effects)
{
	const ProcessorFacts *processor = processor_facts();
	RegisterSet pointer = register_bit(processor->frame_pointer),
				link = register_bit(processor->link_register);
	int32_t depth = depth_of_sum(before, effects);
	Tracked frame = *before;
	if (effects->writes_memory && depth != LOST && effects->sum.base == processor->stack_pointer) {
		if (effects->reads & pointer && !frame.fp_offset)
			frame.fp_offset = -depth;
		if (effects->reads & link && !frame.return_offset)
			frame.return_offset = effects->reads & pointer ? 8 - depth : -depth;
	}
	bool restores = effects->reads_memory && depth != LOST && -depth == before->fp_offset;
	if (effects->writes & pointer) {
		frame.frame_depth = effects->operation == OPERATION_SUM ? depth : LOST;
		frame.fp_offset = restores ? 0 : frame.fp_offset;
	}
	if (effects->writes & link && effects->reads_memory)
		frame.return_offset = 0;

	int64_t moved = (int64_t)before->stack_depth - effects->stack_change;
	if (effects->stack_known)
		frame.stack_depth =
			before->stack_depth == LOST || moved < 0 || moved > INT32_MAX ? LOST : (int32_t)moved;
	else if (restores && effects->writes & pointer)
		frame.stack_depth = depth - 8;
	else
		frame.stack_depth = effects->operation == OPERATION_SUM ? depth : LOST;
	return frame;
}

typedef struct {
	const Body *body;
	Tracked *frames; /* before each step */
	GArray *pending; /* indexes of steps */
	bool unbalanced; /* it returns with its stack at another depth, so it is no ordinary function */
} Tracker;

static bool merge(int32_t *known, int32_t other)
{
	bool changes = *known != other && *known != LOST;
	if (changes)
		*known = LOST;
	return changes;
}

static void arrive(Tracker *tracker, uint64_t address, const Tracked *frame)
{
	const Step *step = body_step_at(tracker->body, address);
	if (!step)
		return;
	guint index = (guint)(step - body_step(tracker->body, 0));
	Tracked *known = &tracker->frames[index];
	int changes = !known->reached;
	if (!known->reached)
		*known = *frame;
	changes +=
		merge(&known->stack_depth, frame->stack_depth) + merge(&known->frame_depth, frame->frame_depth);
	changes +=
		merge(&known->fp_offset, frame->fp_offset) + merge(&known->return_offset, frame->return_offset);
	if (changes)
		g_array_append_val(tracker->pending, index);
}

static void visit(Tracker *tracker, guint index)
{
	const Body *body = tracker->body;
	const Step *step = body_step(body, index);
	const Instruction *instruction = &step->instruction;
	Effects effects = code_effects(body->module, instruction);
	Tracked frame = after(&tracker->frames[index], &effects);
	if (instruction->flow == FLOW_RETURN)
		tracker->unbalanced |= frame.stack_depth != LOST && frame.stack_depth != processor_facts()->call_push;
	if (instruction->flow < FLOW_JUMP)
		arrive(tracker, instruction->address + instruction->length, &frame);
	if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH)
		arrive(tracker, instruction->target, &frame);
	if (instruction->flow != FLOW_JUMP_INDIRECT || step->route != ROUTE_WITHIN)
		return;
	for (guint i = 0; i < body->steps->len; i++)
		if (body_dispatches_to(body, body_step(body, i)->instruction.address) && !tracker->frames[i].reached)
			arrive(tracker, body_step(body, i)->instruction.address, &frame);
}

static UnwindRow row_of(const Tracker *tracker, guint index)
{
	const Tracked *frame = &tracker->frames[index];
	bool by_pointer = frame->frame_depth != LOST && frame->fp_offset;
	UnwindRow row = {
		.address = (uint32_t)body_step(tracker->body, index)->instruction.address,
		.cfa_offset = by_pointer ? frame->frame_depth : frame->stack_depth,
		.fp_offset = (int16_t)frame->fp_offset,
		.return_offset = (int16_t)frame->return_offset,
		.kind = by_pointer ? UNWIND_FROM_FP : UNWIND_FROM_SP,
	};
	bool holds = frame->reached && (by_pointer || !tracker->unbalanced) &&
	             row.cfa_offset >= processor_facts()->call_push && row.fp_offset == frame->fp_offset &&
	             row.return_offset == frame->return_offset;
	return holds ? row : (UnwindRow){.address = row.address, .kind = UNWIND_NONE};
}

static bool same_rule(const UnwindRow *a, const UnwindRow *b)
{
	return a->kind == b->kind && a->cfa_offset == b->cfa_offset && a->fp_offset == b->fp_offset &&
	       a->return_offset == b->return_offset;
}

static UnwindRow *last_row(GArray *rows)
{
	return rows->len ? &g_array_index(rows, UnwindRow, rows->len - 1) : NULL;
}

void frame_rows_append(GArray *rows, UnwindRow row)
{
	if (rows->len && last_row(rows)->address == row.address)
		g_array_set_size(rows, rows->len - 1);
	if (rows->len ? !same_rule(last_row(rows), &row) : row.kind != UNWIND_NONE)
		g_array_append_val(rows, row);
}

static void derive(Module *module, const CodeRange *function, GArray *rows)
{
	g_autoptr(Body) body = body_read(module, function->start);
	g_autofree Tracked *frames = g_new0(Tracked, body->steps->len);
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
	Tracker tracker = {body, frames, pending, false};
	int32_t pushed = processor_facts()->call_push;
	arrive(&tracker, function->start, &(Tracked){true, pushed, LOST, 0, -pushed});
	for (guint i = 0; i < pending->len; i++)
		visit(&tracker, g_array_index(pending, guint, i));

	uint64_t covered = function->start;
	for (guint i = 0; i < body->steps->len; i++) {
		const Instruction *instruction = &body_step(body, i)->instruction;
		if (instruction->address < covered || instruction->address + instruction->length > function->end)
			continue;
		frame_rows_append(rows, row_of(&tracker, i));
		covered = instruction->address + instruction->length;
		frame_rows_append(rows, (UnwindRow){.address = (uint32_t)covered, .kind = UNWIND_NONE});
	}
}

static void *new_table(Module *module)
{
	(void)module;
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

const GArray *frame_rows_derive(Module *module, const CodeRange *function)
{
	static const ModuleCache cache = {new_table, (GDestroyNotify)g_hash_table_unref};
	GHashTable *table = module_cache(module, &cache);
	GArray *rows = g_hash_table_lookup(table, GSIZE_TO_POINTER(function->start));
	if (rows)
		return rows;
	rows = g_array_new(FALSE, FALSE, sizeof(UnwindRow));
	if (function->symbol && !fragment_is_certain(module, function) && function->end <= UINT32_MAX)
		derive(module, function, rows);
	g_hash_table_insert(table, GSIZE_TO_POINTER(function->start), rows);
	return rows;
}

bool frame_rule_derive(Module *module, uint64_t address, UnwindRow *row)
{
	CodeRange function;
	const GArray *rows =
		module_code_range(module, address, &function) ? frame_rows_derive(module, &function) : NULL;
	*row = (UnwindRow){.kind = UNWIND_NONE};
	for (guint i = 0; rows && i < rows->len && g_array_index(rows, UnwindRow, i).address <= address; i++)
		*row = g_array_index(rows, UnwindRow, i);
	return row->kind != UNWIND_NONE;
}
