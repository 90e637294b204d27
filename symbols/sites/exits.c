#include "symbols/sites/exits.h"

#include "symbols/code/body.h"
#include "symbols/code/fragments.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/code/witness.h"
#include "symbols/error.h"

#include <inttypes.h>

static void add_return(const Instruction *instruction, Exits *exits)
{
	if (instruction->hazard)
		exits->has_unseen = true;
	else
		g_array_append_val(exits->returns, instruction->address);
}

static void add_tail_jump(Module *module, const Step *step, Exits *exits)
{
	const Instruction *instruction = &step->instruction;
	Jump jump = {.address = instruction->address, .taken_when = instruction->taken_when};
	if (step->route == ROUTE_DIRECT) {
		jump.target = instruction->target;
	} else if (step->route == ROUTE_LINKAGE) {
		jump.slot = step->slot;
		jump.target_symbol = linkage_slot_symbol(module, step->slot);
	}
	if ((jump.target || jump.target_symbol) && !instruction->hazard && jump.taken_when != TAKEN_UNKNOWN)
		g_array_append_val(exits->tail_jumps, jump);
	else
		exits->has_unseen = true;
}

/* A function whose entry cannot be probed is as good as more code of the one that runs into it. */
static bool is_function(Module *module, uint64_t address)
{
	Site site = {0};
	bool found = fragment_or_function_at(module, address) == START_OF_FUNCTION &&
	             site_choose(module, &(Place){.kind = PLACE_ENTRY, .address = address},
	                         SITE_KEEPS_ARGUMENTS | SITE_KEEPS_RETURN, &site, NULL);
	site_clear(&site);
	return found;
}

static const Step *step_before(const Body *body, uint64_t address)
{
	const Step *step = NULL;
	for (uint64_t at = address - 1; !step && body_covers(body, at); at--)
		step = body_step_at(body, at);
	return step;
}

/*
 * An old clang leaves epilogues on arm64 out of the call-frame information. One shows in the
 * instructions before a jump: they free stack, and change the register that the unchanged rule counts from.
 */
static bool follows_undescribed_epilogue(const Body *body, uint64_t jump)
{
	const ProcessorFacts *processor = processor_facts();
	UnwindRow row;
	uint64_t end;
	RegisterSet written = 0;
	int64_t freed = 0;
	if (!frame_rule_at(body->module, jump, &row, &end))
		return false;
	for (const Step *step = step_before(body, jump); step && step->instruction.flow <= FLOW_FILLER;
	     step = step_before(body, step->instruction.address)) {
		Effects effects = code_effects(body->module, &step->instruction);
		if (!effects.stack_known || effects.stack_change < 0 ||
		    !frame_is_same(body->module, step->instruction.address, jump))
			break;
		written |= effects.writes;
		freed += effects.stack_change;
	}
	return row.kind == UNWIND_FROM_FP
	           ? freed > 0 && written & register_bit(processor->frame_pointer)
	           : row.kind == UNWIND_FROM_SP && freed == row.cfa_offset - processor->call_push;
}

/* With its frame still set up, a function is dispatching or switching stacks, not leaving. */
static bool keeps_frame(const Body *body, uint64_t jump)
{
	return frame_is_open(body->module, jump) && !follows_undescribed_epilogue(body, jump);
}

/* The last instruction that can be probed on the way into a function that follows without a jump. */
static Jump way_into(const Body *body, uint64_t target)
{
	const ProcessorFacts *processor = processor_facts();
	RegisterSet frame = register_bit(processor->stack_pointer) | register_bit(processor->link_register);
	for (const Step *step = step_before(body, target); step;
	     step = step_before(body, step->instruction.address)) {
		const Instruction *last = &step->instruction;
		/* A site has one condition, and a loop's branch may be probed for the opposite one. */
		bool is_branch =
			last->flow == FLOW_BRANCH && last->taken_when != TAKEN_UNKNOWN && step->route != ROUTE_WITHIN;
		if ((last->flow > FLOW_FILLER && !is_branch) || last->reservation ||
		    code_effects(body->module, last).writes & frame)
			break;
		if (!last->hazard && (last->flow != FLOW_FILLER || body_jumps_to(body, last->address)))
			return (Jump){last->address, is_branch ? ~last->taken_when : TAKEN_ALWAYS, .target = target};
		if (is_branch || body_jumps_to(body, last->address) || body_dispatches_to(body, last->address))
			break;
	}
	return (Jump){.taken_when = TAKEN_ALWAYS, .target = target};
}

static void add_inner_jump(const Body *body, const Instruction *jump, uint64_t target, Exits *exits)
{
	if (target == body->entry || fragment_or_function_at(body->module, target) != START_OF_EITHER)
		return;
	Jump inner = {jump->hazard ? 0 : jump->address,
	              jump->hazard || !jump->taken_when ? TAKEN_ALWAYS : jump->taken_when, .target = target};
	g_array_append_val(exits->inner_jumps, inner);
}

static void add_inner_jumps(const Body *body, Exits *exits)
{
	g_autoptr(GPtrArray) switches = g_ptr_array_new();
	for (guint i = 0; i < body->steps->len; i++) {
		const Step *step = body_step(body, i);
		const Instruction *jump = &step->instruction;
		if (step->route != ROUTE_WITHIN || jump->flow < FLOW_BRANCH || jump->flow > FLOW_JUMP_INDIRECT ||
		    frame_is_open(body->module, jump->address))
			continue;
		if (jump->flow == FLOW_JUMP_INDIRECT)
			g_ptr_array_add(switches, (void *)jump);
		else
			add_inner_jump(body, jump, jump->target, exits);
	}
	for (guint i = 0; i < body->steps->len; i++) {
		uint64_t address = body_step(body, i)->instruction.address;
		for (guint j = 0; j < switches->len && body_dispatches_to(body, address); j++)
			add_inner_jump(body, switches->pdata[j], address, exits);
	}
}

bool exits_find(Module *module, uint64_t entry, Exits *exits, GError **error)
{
	*exits = (Exits){0};
	if (module_facts(module)->native && !witness_entry(module, entry, error))
		return false;
	g_autoptr(Body) body = module_facts(module)->native ? body_read_until(module, entry, is_function) : NULL;
	if (!body || !body_step_at(body, entry))
		return refuse(error, ERROR_UNSUPPORTED,
		              "The function at 0x%" PRIx64 " cannot be decoded, so its return is not observable.",
		              entry);

	exits->returns = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	exits->tail_jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
	exits->inner_jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
	exits->has_unseen = body->incomplete || body->may_lack_fragments;
	for (guint i = 0; i < body->steps->len; i++) {
		const Step *step = body_step(body, i);
		Flow flow = step->instruction.flow;
		bool jumps_out = flow >= FLOW_BRANCH && flow <= FLOW_JUMP_INDIRECT && step->route != ROUTE_WITHIN;
		if ((flow != FLOW_RETURN && !jumps_out) ||
		    (jumps_out && keeps_frame(body, step->instruction.address)))
			continue;
		if (!body_step_at(body, step->instruction.address))
			exits->has_unseen = true;
		else if (flow == FLOW_RETURN)
			add_return(&step->instruction, exits);
		else
			add_tail_jump(module, step, exits);
	}
	for (guint i = 0; i < body->run_into->len; i++) {
		Jump way = way_into(body, g_array_index(body->run_into, uint64_t, i));
		g_array_append_val(exits->tail_jumps, way);
	}
	add_inner_jumps(body, exits);
	return true;
}

void exits_clear(Exits *exits)
{
	g_clear_pointer(&exits->returns, g_array_unref);
	g_clear_pointer(&exits->tail_jumps, g_array_unref);
	g_clear_pointer(&exits->inner_jumps, g_array_unref);
}
