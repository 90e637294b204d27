/* A return's stand-ins are the jumps by which its epilogue is reached, if it can be reached in no other way.
 */
#include "symbols/sites/stand_ins.h"

#include "symbols/code/loops.h"
#include "symbols/code/registers.h"

#define EPILOGUE_INSTRUCTIONS_MAX 16
/* A branch traps whichever way it goes, and a step costs only two more traps on some machines. */
#define BRANCHES_MAX 3
#define JUMPS_MAX 16

typedef struct {
	const Body *body;
	const Step *entry_site;
	GArray *found;
} Search;

/* False unless the steps only copy and pop, so that all that they leave is known beforehand. */
static bool describe_epilogue(Module *module, const Step *first, const Step *exit, StandIn *stand_in)
{
	Trail trail = trail_start();

	for (const Step *step = first; step < exit; step++)
		if (!trail_apply(&trail, module, &step->instruction) || trail.has_stored ||
		    code_may_fault(module, &step->instruction))
			return false;
	stand_in->stack_offset = trail.risen;
	for (int number = 0; number < REGISTER_COUNT; number++) {
		if (!(trail.written & register_bit(number)))
			continue;
		if (!trail.registers[number].kind || !trail.registers[number].is_whole ||
		    stand_in->restore_count == STAND_IN_RESTORES)
			return false;
		stand_in->restores[stand_in->restore_count++] = (Restore){(int8_t)number, trail.registers[number]};
	}
	return true;
}

static bool add_way(const Search *search, const Step *jump, StandInKind kind, const Step *first,
                    const Step *exit)
{
	const Instruction *instruction = &jump->instruction;
	StandIn stand_in = {
		.kind = kind,
		.address = instruction->address,
		.emulated = true,
		.leads_when = kind == STAND_IN_IF_TAKEN ? instruction->taken_when : ~instruction->taken_when,
	};

	if (!instruction->emulated || instruction->taken_when == TAKEN_UNKNOWN || jump == search->entry_site ||
	    loop_passes(search->body, jump, LOOP_OF_ANY_SORT) ||
	    !describe_epilogue(search->body->module, first, exit, &stand_in))
		return false;
	g_array_append_val(search->found, stand_in);
	return true;
}

static bool add_jumps_to(const Search *search, const Step *step, const Step *exit)
{
	const Body *body = search->body;
	uint64_t address = step->instruction.address;

	for (guint i = 0; body_jumps_to(body, address) && i < body->steps->len; i++) {
		const Step *jump = body_step(body, i);
		Flow flow = jump->instruction.flow;

		if ((flow == FLOW_BRANCH || flow == FLOW_JUMP) && jump->instruction.target == address &&
		    !add_way(search, jump, STAND_IN_IF_TAKEN, step, exit))
			return false;
	}
	return !body_dispatches_to(body, address) && address != body->entry;
}

static bool add_ways_to(const Search *search, const Step *exit)
{
	const Body *body = search->body;

	for (const Step *step = exit; exit - step < EPILOGUE_INSTRUCTIONS_MAX && add_jumps_to(search, step, exit);
	     step--) {
		const Instruction *before = step == body_step(body, 0) ? NULL : &step[-1].instruction;

		/* Where no jump leads to the first step, something unknown does, such as an exception. */
		if (!before || before->address + before->length != step->instruction.address ||
		    before->flow >= FLOW_JUMP)
			return body_jumps_to(body, step->instruction.address);
		if (before->flow == FLOW_BRANCH)
			return add_way(search, step - 1, STAND_IN_UNLESS_TAKEN, step, exit);
		if (before->flow > FLOW_FILLER)
			return false;
	}
	return false;
}

static bool are_few(const GArray *found)
{
	guint branches = 0;

	for (guint i = 0; i < found->len; i++)
		branches += g_array_index(found, StandIn, i).leads_when != TAKEN_ALWAYS;
	return branches <= BRANCHES_MAX && found->len <= JUMPS_MAX;
}

/* The furthest that a probe on the entry may move. A call that ended there would take no time. */
static const Step *first_emulated(const Body *body)
{
	const Step *step = body_step_at(body, body->entry);

	while (step && !step->instruction.emulated && step->instruction.flow <= FLOW_FILLER)
		step = body_step_after(body, step);
	return step;
}

void stand_ins_before_returns(Module *module, uint64_t entry, GArray *returns, GArray *stand_ins)
{
	g_autoptr(Body) body = body_read(module, entry);
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(StandIn));
	Search search = {body, first_emulated(body), found};

	for (guint i = 0; i < returns->len && !body->has_unknown_labels;) {
		const Step *exit = body_step_at(body, g_array_index(returns, uint64_t, i));
		guint before = found->len;

		if (exit && !exit->instruction.emulated && add_ways_to(&search, exit) && are_few(found)) {
			g_array_remove_index(returns, i);
		} else {
			g_array_set_size(found, before);
			i++;
		}
	}
	g_array_append_vals(stand_ins, found->data, found->len);
}
