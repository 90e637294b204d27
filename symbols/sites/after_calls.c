/*
 * A call that was unwound stays open, and must not be closed when its caller next comes by. So every way to a
 * stand-in passes a probe that finds such a call first: the function's entry, or a bypass. That is why only
 * direct calls will do.
 *
 * A bypass is a jump that reaches the stand-in without making the call. If bypasses are hit more than twice
 * as often as the function, that caller's stand-in moves before them, or the exit sites come back.
 */
#include "symbols/sites/stand_ins.h"

#include "symbols/code/arrivals.h"
#include "symbols/code/callers.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/pointers.h"
#include "symbols/code/registers.h"
#include "symbols/code/witness.h"
#include "symbols/module/handlers.h"

#define CALLERS_MAX 256
#define INSTRUCTIONS_MAX 16
#define BYPASSES_MAX 8

/* The straight way on from one call. */
typedef struct {
	const Body *body;
	const CallerNeeds *needs;
	uint64_t return_address;
	Trail trail;
	GArray *bypasses; /* StandIn */
} Way;

static int32_t stack_offset(const Way *way)
{
	return -way->trail.risen - processor_facts()->call_push;
}

static bool is_landing_pad(Module *module, uint64_t address)
{
	const FrameRecord *record = extents_record_at(module, address);
	g_autoptr(GArray) handlers = record && record->handlers ? handlers_read(module, record) : NULL;

	for (guint i = 0; handlers && i < handlers->len; i++)
		if (g_array_index(handlers, Handler, i).landing_pad == address)
			return true;
	return false;
}

/* A goroutine that has recovered from a panic goes on at this call. */
static bool resumes_after_panic(Module *module, const Instruction *instruction)
{
	CodeRange range;

	return instruction->flow == FLOW_CALL && module_is_go_code(module, instruction->address) &&
	       module_code_range(module, instruction->target, &range) && range.symbol &&
	       g_str_has_prefix(range.symbol, "runtime.deferreturn");
}

static bool has_outside_arrivals(const Body *body, uint64_t address)
{
	if (!body_jumps_to(body, address))
		return arrivals_possible(body, address);

	g_autoptr(GArray) jumps = callers_list(body->module, address);

	for (guint i = 0; i < jumps->len; i++)
		if (!body_covers(body, g_array_index(jumps, uint64_t, i)))
			return true;
	return false;
}

/* Adds the jumps that join the way at an instruction. False if something joins it that cannot be probed. */
static bool pass_join(const Way *way, const Instruction *joined)
{
	const Body *body = way->body;

	if (body_dispatches_to(body, joined->address) || has_outside_arrivals(body, joined->address) ||
	    is_landing_pad(body->module, joined->address) || resumes_after_panic(body->module, joined))
		return false;
	for (guint i = 0; body_jumps_to(body, joined->address) && i < body->steps->len; i++) {
		const Instruction *jump = &body_step(body, i)->instruction;
		StandIn bypass = {STAND_IN_BYPASS, jump->address, true, .stack_offset = stack_offset(way)};

		if ((jump->flow != FLOW_BRANCH && jump->flow != FLOW_JUMP) || jump->target != joined->address)
			continue;
		if (!jump->emulated || way->bypasses->len == BYPASSES_MAX ||
		    way->needs->is_too_busy(way->needs->data, jump->address))
			return false;
		g_array_append_val(way->bypasses, bypass);
	}
	return true;
}

/* A stack that is taken at the return starts from these. */
static RegisterSet frame_registers(const Way *way)
{
	const ProcessorFacts *processor = processor_facts();
	Module *module = way->body->module;
	UnwindRow row;
	uint64_t end;

	if (module_is_go_code(module, way->return_address))
		return register_bit(processor->frame_pointer) | register_bit(processor->goroutine);
	return frame_rule_at(module, way->return_address - 1, &row, &end) && row.kind == UNWIND_FROM_SP &&
	               row.fp_offset
	           ? 0
	           : register_bit(processor->frame_pointer);
}

/* False if something that is needed has been lost on the way. */
static bool describe(const Way *way, const Instruction *instruction, StandIn *stand_in)
{
	const Trail *trail = &way->trail;

	*stand_in = (StandIn){STAND_IN_AFTER_CALL, instruction->address, instruction->emulated,
	                      .return_address = way->return_address, .stack_offset = stack_offset(way)};
	if (trail->written & frame_registers(way) || (trail->has_stored && way->needs->result.memory))
		return false;
	for (int number = 0; number < REGISTER_COUNT; number++) {
		Content now = trail_find(trail, number);

		if (!(trail->written & register_bit(number)))
			continue;
		if (now.kind && stand_in->restore_count < STAND_IN_RESTORES)
			stand_in->restores[stand_in->restore_count++] = (Restore){(int8_t)number, now};
		else
			now.size = 0;
		if (now.size < way->needs->result.bytes[number])
			return false;
	}
	return true;
}

/*
 * A page fault on the way would be timed with the call, and a crash would leave it unfinished. Both are
 * likely where a result is used as a pointer, and unlikely with a pointer that the caller has had all along.
 */
static bool may_pass(const Way *way, const Instruction *instruction)
{
	Module *module = way->body->module;

	if (instruction->flow > FLOW_FILLER || instruction->reservation)
		return false;
	if (!code_may_fault(module, instruction))
		return true;

	Effects effects = code_effects(module, instruction);

	if (effects.may_trap || effects.sum.index != NO_REGISTER)
		return false;

	Content base = way->trail.registers[effects.sum.base];

	return base.kind == CONTENT_STACK ||
	       (base.kind == CONTENT_REGISTER && processor_facts()->preserved & register_bit(base.where) &&
	        !module_is_go_code(module, instruction->address));
}

static bool may_be_probed(const Way *way, const Instruction *instruction)
{
	bool is_call = instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;

	return !instruction->hazard && !instruction->reservation && !(is_call && way->needs->avoids_calls);
}

/* The first emulated instruction or, failing that, the first of any sort. */
static bool add_call(const Body *body, const Instruction *call, const CallerNeeds *needs, GArray *stand_ins)
{
	g_autoptr(GArray) bypasses = g_array_new(FALSE, FALSE, sizeof(StandIn));
	Way way = {body, needs, call->address + call->length, trail_start(), bypasses};
	const Step *step = body_step_at(body, way.return_address);
	StandIn chosen = {0}, here;
	guint chosen_bypasses = 0;

	/* The compiler knows that this call does not return. */
	if (!step || step->instruction.flow == FLOW_TRAP)
		return true;
	for (int i = 0; step && i < INSTRUCTIONS_MAX && !chosen.emulated; i++) {
		const Instruction *instruction = &step->instruction;

		if (!pass_join(&way, instruction) || !describe(&way, instruction, &here))
			break;
		if (may_be_probed(&way, instruction) && (!chosen.address || instruction->emulated)) {
			chosen = here;
			chosen_bypasses = bypasses->len;
		}
		if (!may_pass(&way, instruction) || !trail_apply(&way.trail, body->module, instruction))
			break;
		step = body_step_after(body, step);
	}
	g_array_append_vals(stand_ins, bypasses->data, chosen_bypasses);
	g_array_append_val(stand_ins, chosen);
	return chosen.address;
}

/* A jump from within the function is a loop. One from elsewhere is a tail call, which returns to others. */
static GArray *list_calls(Module *module, uint64_t entry)
{
	g_autoptr(GArray) callers = callers_list(module, entry);
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Instruction));
	CodeRange own;
	Instruction instruction;

	if (callers->len > CALLERS_MAX || !module_code_range(module, entry, &own))
		return NULL;
	for (guint i = 0; i < callers->len; i++) {
		uint64_t address = g_array_index(callers, uint64_t, i);

		if (code_decode(module, address, &instruction) && instruction.flow == FLOW_CALL)
			g_array_append_val(calls, instruction);
		else if (address < own.start || address >= own.end)
			return NULL;
	}
	return calls->len > 0 ? g_steal_pointer(&calls) : NULL;
}

bool stand_ins_know_callers(Module *module, uint64_t entry)
{
	g_autoptr(GArray) calls = list_calls(module, entry);

	return calls && !pointers_may_lead_to(module, entry);
}

GArray *stand_ins_after_calls(Module *module, uint64_t entry, const CallerNeeds *needs)
{
	g_autoptr(GArray) calls = list_calls(module, entry);
	g_autoptr(GArray) stand_ins = g_array_new(FALSE, FALSE, sizeof(StandIn));
	g_autoptr(Body) body = NULL;

	for (guint i = 0; calls && i < calls->len; i++) {
		const Instruction *call = &g_array_index(calls, Instruction, i);

		if (!body || !body_step_at(body, call->address)) {
			body_free(body);
			body = witness_body_around(module, call->address, NULL);
		}
		if (!body || body->has_unknown_labels ||
		    module_is_go_code(module, call->address) != module_is_go_code(module, entry) ||
		    !add_call(body, call, needs, stand_ins))
			return NULL;
	}
	return calls ? g_steal_pointer(&stand_ins) : NULL;
}
