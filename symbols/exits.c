#include "symbols/sites.h"

#include "symbols/code/body.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/linkage.h"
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

bool exits_find(Module *module, uint64_t entry, Exits *exits, GError **error)
{
	*exits = (Exits){0};
	if (module_facts(module)->native && !witness_entry(module, entry, error))
		return false;
	g_autoptr(Body) body = module_facts(module)->native ? body_read(module, entry) : NULL;
	if (!body || !body_step_at(body, entry))
		return refuse(error, ERROR_UNSUPPORTED,
		              "The function at 0x%" PRIx64 " cannot be decoded, so its return is not observable.",
		              entry);

	exits->returns = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	exits->tail_jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
	exits->has_unseen = body->incomplete;
	for (guint i = 0; i < body->steps->len; i++) {
		const Step *step = body_step(body, i);
		Flow flow = step->instruction.flow;
		bool jumps_out = flow >= FLOW_BRANCH && flow <= FLOW_JUMP_INDIRECT && step->route != ROUTE_WITHIN;
		/* With its frame still set up, a function is dispatching or switching stacks, not leaving. */
		if ((flow != FLOW_RETURN && !jumps_out) ||
		    (jumps_out && frame_is_open(module, step->instruction.address)))
			continue;
		if (!body_step_at(body, step->instruction.address))
			exits->has_unseen = true;
		else if (flow == FLOW_RETURN)
			add_return(&step->instruction, exits);
		else
			add_tail_jump(module, step, exits);
	}
	return true;
}

void exits_clear(Exits *exits)
{
	g_clear_pointer(&exits->returns, g_array_unref);
	g_clear_pointer(&exits->tail_jumps, g_array_unref);
}
