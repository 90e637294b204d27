#include "symbols/sites/approach.h"

#include "symbols/code/arrivals.h"
#include "symbols/code/fragments.h"
#include "symbols/code/registers.h"

Approach approach_from(const Body *body, uint64_t address, bool is_entry)
{
	Approach approach = {.body = body, .step = body_step_at(body, address), .is_entry = is_entry};
	approach.trail = trail_start();
	approach.trail.follows_sums = true;
	return approach;
}

/* Later in a function, what lies below the stack pointer may be a variable. */
static bool is_own_stack(const Approach *approach, const Effects *effects)
{
	const Sum *sum = &effects->sum;
	return approach->is_entry && sum->base == processor_facts()->stack_pointer && sum->index == NO_REGISTER &&
	       sum->offset + effects->size <= approach->site.stack_depth;
}

static void note_faults(Approach *approach, const Instruction *instruction, const Effects *effects)
{
	const Sum *sum = &effects->sum;
	bool is_sure =
		approach->sure_pointers & register_bit(sum->base) && sum->index == NO_REGISTER && !effects->may_trap;
	approach->site.may_fault |= !is_sure && code_may_fault(approach->body->module, instruction);
	approach->sure_pointers &= ~effects->writes;
	if (effects->operation == OPERATION_SUM && instruction->target && !effects->is_narrow)
		approach->sure_pointers |= register_bit(effects->destination);
}

/* Signing a return address changes only the bits above it. */
static bool signs_return(const Effects *effects)
{
	RegisterSet link = register_bit(processor_facts()->link_register);
	return link && effects->reads == link && effects->writes == link && effects->destination == NO_REGISTER &&
	       !effects->reads_memory && !effects->writes_memory;
}

static void follow_values(Approach *approach, const Instruction *instruction, const Effects *effects)
{
	const ProcessorFacts *processor = processor_facts();
	Site *site = &approach->site;
	Trail *trail = &approach->trail;
	if (signs_return(effects)) {
		trail->registers[processor->link_register].size = processor_address_bits() / 8;
		trail->written |= effects->writes;
	} else {
		trail_apply(trail, approach->body->module, instruction);
	}
	site->overwritten = trail->written;
	for (RegisterSet rest = site->overwritten; rest; rest &= rest - 1)
		site->copies[__builtin_ctz(rest)] = trail_find(trail, __builtin_ctz(rest));
	site->memory_changed |= effects->writes_memory && !is_own_stack(approach, effects);
}

bool approach_step_over(Approach *approach)
{
	const ProcessorFacts *processor = processor_facts();
	const Instruction *instruction = &approach->step->instruction;
	const Step *next = body_step_after(approach->body, approach->step);
	Effects effects = code_effects(approach->body->module, instruction);
	int64_t depth = (int64_t)approach->site.stack_depth - effects.stack_change;
	bool loses_return = effects.writes & register_bit(processor->link_register) && !signs_return(&effects);
	if (!next || loses_return || !effects.stack_known || depth < 0 || depth > UINT16_MAX)
		return false;
	follow_values(approach, instruction, &effects);
	note_faults(approach, instruction, &effects);
	approach->site.stack_depth = (uint32_t)depth;
	approach->frame_changed |= depth || effects.writes & register_bit(processor->frame_pointer);
	approach->return_touched |=
		depth || (effects.reads | effects.writes) & register_bit(processor->link_register);
	approach->step = next;
	return true;
}

bool approach_advance(Approach *approach, bool into_loops)
{
	const Body *body = approach->body;
	if (approach->step->instruction.flow > FLOW_FILLER || approach->step->instruction.reservation ||
	    !approach_step_over(approach))
		return false;
	uint64_t address = approach->step->instruction.address;
	if (body_dispatches_to(body, address) ||
	    fragment_or_function_at(body->module, address) != START_OF_NOTHING)
		return false;
	return body_jumps_to(body, address) ? into_loops : !arrivals_possible(body, address);
}
