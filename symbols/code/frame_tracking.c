#include "symbols/code/frame_tracking.h"

#include "symbols/code/body.h"
#include "symbols/code/registers.h"

#include <string.h>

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
	int64_t result = depth - sum->offset;
	return depth == LOST || result < -INT16_MAX || result > INT32_MAX ? LOST : (int32_t)result;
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
	bool restores = effects->reads_memory && depth != LOST && depth == -before->fp_offset;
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
} Tracker;

static bool arrive(Tracker *tracker, uint64_t address, const Tracked *frame)
{
	const Step *step = body_step_at(tracker->body, address);
	if (!step)
		return true;
	guint index = (guint)(step - body_step(tracker->body, 0));
	Tracked *known = &tracker->frames[index];
	if (known->reached)
		return known->frame_depth != LOST ? known->frame_depth == frame->frame_depth
		                                  : known->stack_depth == frame->stack_depth;
	*known = *frame;
	g_array_append_val(tracker->pending, index);
	return true;
}

static bool visit(Tracker *tracker, guint index)
{
	const Body *body = tracker->body;
	const Step *step = body_step(body, index);
	const Instruction *instruction = &step->instruction;
	Effects effects = code_effects(body->module, instruction);
	Tracked frame = after(&tracker->frames[index], &effects);
	if (instruction->flow == FLOW_RETURN)
		return frame.stack_depth == processor_facts()->call_push;
	bool agrees =
		instruction->flow >= FLOW_JUMP || arrive(tracker, instruction->address + instruction->length, &frame);
	if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH)
		return agrees && arrive(tracker, instruction->target, &frame);
	for (guint i = 0;
	     instruction->flow == FLOW_JUMP_INDIRECT && step->route == ROUTE_WITHIN && i < body->steps->len;
	     i++) {
		uint64_t address = body_step(body, i)->instruction.address;
		if (body_dispatches_to(body, address))
			arrive(tracker, address, &frame);
	}
	return agrees;
}

static bool make_row(const Tracked *frame, UnwindRow *row)
{
	bool by_pointer = frame->frame_depth != LOST && frame->fp_offset;
	row->kind = by_pointer ? UNWIND_FROM_FP : UNWIND_FROM_SP;
	row->cfa_offset = by_pointer ? frame->frame_depth : frame->stack_depth;
	row->fp_offset = (int16_t)frame->fp_offset;
	row->return_offset = (int16_t)frame->return_offset;
	return frame->reached && row->cfa_offset != LOST && row->fp_offset == frame->fp_offset &&
	       row->return_offset == frame->return_offset;
}

bool frame_rule_derive(Module *module, uint64_t address, UnwindRow *row)
{
	CodeRange range;
	if (!module_code_range(module, address, &range) || !range.symbol || strstr(range.symbol, ".cold"))
		return false;
	g_autoptr(Body) body = body_read(module, range.start);
	g_autofree Tracked *frames = g_new0(Tracked, body->steps->len);
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
	Tracker tracker = {body, frames, pending};
	int32_t pushed = processor_facts()->call_push;
	arrive(&tracker, range.start, &(Tracked){true, pushed, LOST, 0, -pushed});
	for (guint i = 0; i < pending->len; i++)
		if (!visit(&tracker, g_array_index(pending, guint, i)))
			return false;

	*row = (UnwindRow){.address = (uint32_t)address};
	for (guint i = 0; i < body->steps->len; i++)
		if (address - body_step(body, i)->instruction.address < body_step(body, i)->instruction.length)
			return make_row(&frames[i], row);
	return false;
}
