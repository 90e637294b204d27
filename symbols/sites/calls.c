#include "symbols/sites/calls.h"

#include "symbols/code/body.h"
#include "symbols/code/callers.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/frame_tracking.h"
#include "symbols/code/linkage.h"
#include "symbols/code/loops.h"
#include "symbols/code/registers.h"
#include "symbols/code/witness.h"
#include "symbols/error.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

#define BACK_INSTRUCTIONS_MAX 16

static bool is_call(const Step *step)
{
	return step->instruction.flow == FLOW_CALL || step->instruction.flow == FLOW_CALL_INDIRECT;
}

const char *calls_stub_symbol(Module *module, uint64_t address)
{
	uint64_t slot = linkage_stub_slot(module, address);

	return slot ? linkage_slot_symbol(module, slot) : NULL;
}

static Formula register_plus(int number, int64_t offset, bool in_memory)
{
	return (Formula){true, in_memory, {(int8_t)number, NO_REGISTER, 0, offset}};
}

/* A function that realigns its stack keeps the frame address in a slot. */
static Formula saved_frame_address(Module *module, uint64_t address)
{
	Dwarf_Frame *frame = frame_rules_find(module, address);
	Formula formula = {0};
	Dwarf_Op *steps;
	size_t count;

	if (frame && dwarf_frame_cfa(frame, &steps, &count) == 0 && count == 2 && steps[0].atom >= DW_OP_breg0 &&
	    steps[0].atom <= DW_OP_breg31 && steps[1].atom == DW_OP_deref)
		formula = register_plus(steps[0].atom - DW_OP_breg0, (int64_t)steps[0].number, true);
	free(frame);
	return formula;
}

static Formula frame_address_at(Module *module, uint64_t address)
{
	UnwindRow row;
	uint64_t end;

	if (!frame_rule_at(module, address, &row, &end) && !frame_rule_derive(module, address, &row))
		return (Formula){0};
	if (row.kind == UNWIND_FROM_SP || row.kind == UNWIND_LARGE)
		return register_plus(processor_facts()->stack_pointer, row.cfa_offset, false);
	if (row.kind == UNWIND_FROM_FP)
		return register_plus(processor_facts()->frame_pointer, row.cfa_offset, false);
	return saved_frame_address(module, address);
}

static void find_destination(Module *module, const Step *step, CallSite *call)
{
	const Instruction *instruction = &step->instruction;

	if (step->route == ROUTE_LINKAGE)
		call->symbol = linkage_slot_symbol(module, step->slot);
	if (call->symbol)
		return;
	if (instruction->flow != FLOW_CALL_INDIRECT && instruction->flow != FLOW_JUMP_INDIRECT) {
		call->symbol = calls_stub_symbol(module, instruction->target);
		call->target = call->symbol ? 0 : instruction->target;
		return;
	}

	Effects effects = code_effects(module, instruction);
	const Sum *sum = &effects.sum;

	if (effects.operation == OPERATION_SUM)
		call->pointer = register_plus(sum->index != NO_REGISTER ? sum->index : sum->base, 0, false);
	else if (effects.operation == OPERATION_LOAD && sum->base == NO_REGISTER && sum->index == NO_REGISTER)
		call->symbol = linkage_slot_symbol(module, (uint64_t)sum->offset);
	if (effects.operation == OPERATION_LOAD && !effects.thread_local && !call->symbol)
		call->pointer = (Formula){true, true, *sum};
}

/* What follows a call that never returns may be code for another state of the stack, such as Go's for growing
 * it. */
static bool has_other_frame(Module *module, const CallSite *call, uint64_t address, int64_t risen)
{
	Formula there = frame_address_at(module, address);
	int stack_pointer = processor_facts()->stack_pointer;

	return there.is_known && call->frame_address.is_known && there.sum.base == stack_pointer &&
	       call->frame_address.sum.base == stack_pointer &&
	       there.sum.offset != call->frame_address.sum.offset - risen;
}

/* Other paths may pass the site too, since it only ends a call that is open. An emulated one is cheapest. */
static void find_back(const Body *body, const Step *step, CallSite *call)
{
	int64_t offset = -processor_facts()->call_push;

	step = body_step_after(body, step);
	call->never_returns = !step || step->instruction.flow == FLOW_TRAP;
	for (int i = 0; step && i < BACK_INSTRUCTIONS_MAX && offset == (int16_t)offset; i++) {
		const Instruction *instruction = &step->instruction;

		if (has_other_frame(body->module, call, instruction->address,
		                    -offset - processor_facts()->call_push)) {
			call->never_returns = i == 0;
			return;
		}
		if (instruction->reservation || (instruction->hazard && call->back) ||
		    (body_jumps_to(body, instruction->address) && loop_passes(body, step, LOOP_WITHOUT_CALLS)))
			return;
		if (!instruction->hazard && (!call->back || instruction->emulated)) {
			call->back = instruction->address;
			call->back_offset = (int16_t)offset;
		}

		Effects effects = code_effects(body->module, instruction);

		if (instruction->emulated || instruction->flow > FLOW_FILLER || !effects.stack_known)
			return;
		offset -= effects.stack_change;
		step = body_step_after(body, step);
	}
}

static CallSite describe_call(const Body *body, const Step *step)
{
	CallSite call = {.instruction = step->instruction, .is_tail = !is_call(step)};

	find_destination(body->module, step, &call);
	if (!call.is_tail) {
		call.frame_address = frame_address_at(body->module, step->instruction.address);
		find_back(body, step, &call);
	}
	return call;
}

/* With its frame still set up, a function is dispatching or switching stacks, not leaving. */
static bool is_tail_call(const Body *body, const Step *step)
{
	Flow flow = step->instruction.flow;

	return flow >= FLOW_BRANCH && flow <= FLOW_JUMP_INDIRECT && step->route != ROUTE_WITHIN &&
	       step->route != ROUTE_UNKNOWN && !frame_is_open(body->module, step->instruction.address);
}

/* Go grows the stack before the function's own code starts. */
static bool grows_go_stack(Module *module, const Step *step)
{
	CodeRange range;

	return module_is_go_code(module, step->instruction.address) &&
	       module_code_range(module, step->instruction.target, &range) && range.symbol &&
	       g_str_has_prefix(range.symbol, "runtime.morestack");
}

GArray *calls_list(Module *module, uint64_t entry, GError **error)
{
	g_autoptr(Body) body =
		module_facts(module)->native && witness_entry(module, entry, NULL) ? body_read(module, entry) : NULL;

	if (!body || !body_step_at(body, entry)) {
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		            "the function at 0x%" PRIx64 " cannot be decoded", entry);
		return NULL;
	}

	GArray *calls = g_array_new(FALSE, FALSE, sizeof(CallSite));

	for (guint i = 0; i < body->steps->len; i++) {
		const Step *step = body_step(body, i);

		if ((is_call(step) || is_tail_call(body, step)) && body_step_at(body, step->instruction.address) &&
		    !grows_go_stack(module, step)) {
			CallSite call = describe_call(body, step);

			g_array_append_val(calls, call);
		}
	}
	return calls;
}

GArray *calls_list_returns_from(Module *module, uint64_t entry)
{
	g_autoptr(GArray) callers = callers_list(module, entry);
	GArray *returns = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	Instruction call;

	for (guint i = 0; i < callers->len; i++)
		if (code_decode(module, g_array_index(callers, uint64_t, i), &call) && call.flow == FLOW_CALL)
			g_array_append_vals(returns, &(uint64_t){call.address + call.length}, 1);
	return returns;
}

bool calls_find_returning_to(Module *module, uint64_t return_address, CallSite *call)
{
	g_autoptr(Body) body =
		module_facts(module)->native ? witness_body_around(module, return_address, NULL) : NULL;
	const Step *after = body ? body_step_at(body, return_address) : NULL;

	if (!after || after == body_step(body, 0) || !is_call(after - 1) ||
	    body_step_after(body, after - 1) != after)
		return false;
	*call = describe_call(body, after - 1);
	return true;
}
