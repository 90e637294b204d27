#include "symbols/unwind/unwind.h"

#include "symbols/code/frame_rules.h"
#include "symbols/code/frame_tracking.h"
#include "symbols/code/go_frames.h"
#include "symbols/code/registers.h"
#include "symbols/unwind/bare_code.h"

#include <dwarf.h>
#include <stdlib.h>

#define EXPRESSION_DEPTH 16
/* Where Go keeps it, in a goroutine's record. */
#define GOROUTINE_STACK_TOP 8

G_STATIC_ASSERT(UNWIND_REGISTERS == REGISTER_COUNT);

/* A DWARF stack machine over one frame. */
typedef struct {
	const UnwindState *state;
	UnwindRead *read;
	void *context;
	uint64_t frame_address;
	bool unreadable;
	uint64_t stack[EXPRESSION_DEPTH];
	int depth;
} Machine;

static bool push(Machine *machine, uint64_t value)
{
	if (machine->depth == EXPRESSION_DEPTH)
		return false;
	machine->stack[machine->depth++] = value;
	return true;
}

static bool pop(Machine *machine, uint64_t *value)
{
	if (machine->depth == 0)
		return false;
	*value = machine->stack[--machine->depth];
	return true;
}

static bool load(Machine *machine, uint64_t address, uint64_t *word)
{
	if (machine->read(machine->context, address, word))
		return true;
	machine->unreadable = true;
	return false;
}

static bool push_register(Machine *machine, uint64_t number, uint64_t offset)
{
	const UnwindState *state = machine->state;
	if (number == (uint64_t)processor_facts()->program_counter)
		return push(machine, state->pc + offset);
	return number < UNWIND_REGISTERS && state->known & register_bit((int)number) &&
	       push(machine, state->values[number] + offset);
}

static bool run_binary(Machine *machine, uint8_t atom)
{
	uint64_t a, b;
	if (!pop(machine, &b) || !pop(machine, &a))
		return false;
	switch (atom) {
	case DW_OP_plus:
		return push(machine, a + b);
	case DW_OP_minus:
		return push(machine, a - b);
	case DW_OP_mul:
		return push(machine, a * b);
	case DW_OP_and:
		return push(machine, a & b);
	case DW_OP_or:
		return push(machine, a | b);
	case DW_OP_shl:
		return push(machine, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(machine, b < 64 ? a >> b : 0);
	case DW_OP_ge:
		return push(machine, (int64_t)a >= (int64_t)b);
	case DW_OP_swap:
		return push(machine, b) && push(machine, a);
	default:
		return false;
	}
}

static bool run(Machine *machine, const Dwarf_Op *op)
{
	uint64_t top;
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_regx:
		return push_register(machine, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(machine, machine->frame_address);
	case DW_OP_plus_uconst:
		return pop(machine, &top) && push(machine, top + op->number);
	case DW_OP_deref:
		return pop(machine, &top) && load(machine, top, &top) && push(machine, top);
	case DW_OP_dup:
		return pop(machine, &top) && push(machine, top) && push(machine, top);
	case DW_OP_drop:
		return pop(machine, &top);
	case DW_OP_nop:
	case DW_OP_stack_value:
		return true;
	default:
		return run_binary(machine, op->atom);
	}
}

static bool evaluate(Machine *machine, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
	machine->depth = 0;
	machine->unreadable = false;
	for (size_t i = 0; i < count; i++)
		if (!run(machine, &ops[i]))
			return false;
	return pop(machine, result);
}

typedef enum {
	RESTORED,
	RESTORE_UNDEFINED,
	RESTORE_FAILED,
} Restoring;

static Restoring restore(Machine *machine, Dwarf_Frame *frame, int number, uint64_t *value)
{
	Dwarf_Op memory[3], *ops;
	size_t count;
	machine->unreadable = false;
	if (dwarf_frame_register(frame, number, memory, &ops, &count) != 0)
		return RESTORE_FAILED;
	if (count == 0) {
		/* libdw 0.188 takes x86-64's rbx for undefined, not preserved, until a record mentions it. */
		if (ops && !(processor_facts()->preserved & register_bit(number)))
			return RESTORE_UNDEFINED;
		if (!(machine->state->known & register_bit(number)))
			return RESTORE_FAILED;
		*value = machine->state->values[number];
		return RESTORED;
	}
	bool is_value = ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx;
	bool done = evaluate(machine, ops, count, value) && (is_value || load(machine, *value, value));
	return done ? RESTORED : RESTORE_FAILED;
}

static UnwindStep failure(const Machine *machine)
{
	return machine->unreadable ? STEP_UNREADABLE : STEP_NO_RULE;
}

static UnwindStep follow_rules(Machine *machine, Dwarf_Frame *frame, UnwindState *caller)
{
	const ProcessorFacts *processor = processor_facts();
	int return_column = dwarf_frame_info(frame, NULL, NULL, &caller->pc_is_exact);
	Dwarf_Op *ops;
	size_t count;
	bool located =
		dwarf_frame_cfa(frame, &ops, &count) == 0 && evaluate(machine, ops, count, &machine->frame_address);
	UnwindStep unlocated = failure(machine);
	Restoring returning = restore(machine, frame, return_column, &caller->pc);
	if (returning == RESTORE_UNDEFINED)
		return STEP_OUTERMOST;
	if (!located || returning == RESTORE_FAILED)
		return located ? failure(machine) : unlocated;

	for (int number = 0; number < UNWIND_REGISTERS; number++) {
		bool survives = caller->pc_is_exact || number == processor->stack_pointer ||
		                processor->preserved & register_bit(number);
		if (survives && number != processor->program_counter &&
		    restore(machine, frame, number, &caller->values[number]) == RESTORED)
			caller->known |= register_bit(number);
	}
	if (!(caller->known & register_bit(processor->stack_pointer))) {
		caller->values[(unsigned)processor->stack_pointer % UNWIND_REGISTERS] = machine->frame_address;
		caller->known |= register_bit(processor->stack_pointer);
	}
	return STEP_DONE;
}

static UnwindStep follow_row(Machine *machine, const UnwindRow *row, UnwindState *caller)
{
	const ProcessorFacts *processor = processor_facts();
	const UnwindState *state = machine->state;
	int stack = processor->stack_pointer, pointer = processor->frame_pointer;
	int anchor = row->kind == UNWIND_FROM_FP ? pointer : stack;
	if (!(state->known & register_bit(anchor)) ||
	    (!row->return_offset && !(state->known & register_bit(processor->link_register))))
		return STEP_NO_RULE;
	uint64_t stub_depth = (state->pc & 15) >= (uint64_t)row->cfa_offset ? 16 : 8;
	uint64_t frame =
		state->values[anchor] + (row->kind == UNWIND_PLT ? stub_depth : (uint64_t)row->cfa_offset);
	uint64_t origin = row->kind == UNWIND_LARGE ? state->values[stack] - 8 : frame;
	caller->values[stack] = frame;
	caller->values[pointer] = state->values[pointer];
	caller->known =
		register_bit(stack) | ((row->fp_offset ? UINT32_MAX : state->known) & register_bit(pointer));
	if (row->fp_offset && !load(machine, origin + (uint64_t)row->fp_offset, &caller->values[pointer]))
		return STEP_UNREADABLE;
	if (row->return_offset)
		return load(machine, origin + (uint64_t)row->return_offset, &caller->pc) ? STEP_DONE
		                                                                         : STEP_UNREADABLE;
	caller->pc = state->values[processor->link_register];
	return STEP_DONE;
}

static UnwindStep follow_goroutine(Machine *machine, const UnwindRow *row, UnwindState *caller)
{
	UnwindState switched = *machine->state;
	uint64_t *sp = &switched.values[(unsigned)processor_facts()->stack_pointer % UNWIND_REGISTERS];
	uint64_t goroutine, depth, top;
	if (!load(machine, *sp + (uint64_t)row->fp_offset, &goroutine) ||
	    !load(machine, *sp + (uint64_t)row->return_offset, &depth) ||
	    (goroutine && !load(machine, goroutine + GOROUTINE_STACK_TOP, &top)))
		return STEP_UNREADABLE;
	*sp = goroutine ? top - depth : depth;
	UnwindRow frame = go_frame_row((uint32_t)row->cfa_offset);
	return follow_row(&(Machine){.state = &switched, .read = machine->read, .context = machine->context},
	                  &frame, caller);
}

/* A frame pointer points at the saved one, with the return address above it. */
static UnwindStep follow_frame_pointer(Machine *machine, bool zero_ends, UnwindState *caller)
{
	const ProcessorFacts *processor = processor_facts();
	const UnwindState *state = machine->state;
	RegisterSet both = register_bit(processor->frame_pointer) | register_bit(processor->stack_pointer);
	uint64_t record = state->values[(unsigned)processor->frame_pointer % UNWIND_REGISTERS];
	if ((state->known & both) != both)
		return STEP_NO_RULE;
	if (record == 0 && zero_ends)
		return STEP_OUTERMOST;
	if (record % 8 || record < state->values[processor->stack_pointer])
		return STEP_NO_RULE;
	if (!load(machine, record, &caller->values[processor->frame_pointer]) ||
	    !load(machine, record + 8, &caller->pc))
		return STEP_UNREADABLE;
	caller->values[processor->stack_pointer] = record + 16;
	caller->known = both;
	return STEP_DONE;
}

static UnwindStep follow_signal(Machine *machine, UnwindState *caller)
{
	const ProcessorFacts *processor = processor_facts();
	uint64_t saved = machine->state->values[processor->stack_pointer] + processor->signal_registers;
	for (int number = 0; number < processor->general_registers; number++, saved += sizeof saved) {
		if (!load(machine, saved, &caller->values[number]))
			return STEP_UNREADABLE;
		caller->known |= register_bit(number);
	}
	caller->pc_is_exact = true;
	return load(machine, saved, &caller->pc) ? STEP_DONE : STEP_UNREADABLE;
}

static bool find_landmark(Module *module, uint64_t address, UnwindRow *row)
{
	const GArray *landmarks = bare_code_landmarks(module);
	for (guint i = landmarks->len; i-- > 0;) {
		const Landmark *landmark = &g_array_index(landmarks, Landmark, i);
		if (address >= landmark->start && address < landmark->end) {
			*row = landmark->row;
			return true;
		}
	}
	return false;
}

static UnwindRow row_at(Module *module, uint64_t address)
{
	UnwindRow row;
	uint64_t end;
	if (!find_landmark(module, address, &row) && !frame_rule_at(module, address, &row, &end))
		frame_rule_derive(module, address, &row);
	return row;
}

bool unwind_has_rule(Module *module, uint64_t address)
{
	return row_at(module, address).kind != UNWIND_NONE;
}

bool unwind_keeps_frame_pointer(Module *module, uint64_t address)
{
	UnwindRow row;
	if (frame_rule_derive(module, address, &row))
		return row.kind == UNWIND_FROM_FP && row.cfa_offset + row.fp_offset == 0 &&
		       row.return_offset == row.fp_offset + 8;
	/* Compiled Go sets one up before any call, which is all that can be said without its table. */
	return module_is_go_code(module, address) && !find_landmark(module, address, &row) &&
	       code_ends_call(module, address);
}

static UnwindStep follow_any(Machine *machine, Module *module, uint64_t address, UnwindState *caller)
{
	if (!module)
		return follow_frame_pointer(machine, false, caller);
	UnwindRow row;
	bool is_go = module_is_go_code(module, address), is_landmark = find_landmark(module, address, &row);
	/* Go's rows say more than its records. */
	bool row_suffices = is_landmark || (is_go && row_at(module, address).kind == UNWIND_FROM_SP);
	Dwarf_Frame *frame = row_suffices ? NULL : frame_rules_find(module, address);
	if (frame) {
		UnwindStep step = follow_rules(machine, frame, caller);
		free(frame);
		return step;
	}
	row = row_at(module, address);
	switch (row.kind) {
	case UNWIND_NONE:
		return follow_frame_pointer(machine, is_go, caller);
	case UNWIND_OUTERMOST:
		return STEP_OUTERMOST;
	case UNWIND_SIGNAL:
		return follow_signal(machine, caller);
	case UNWIND_GOROUTINE:
		return follow_goroutine(machine, &row, caller);
	default:
		return follow_row(machine, &row, caller);
	}
}

UnwindStep unwind_step(Module *module, uint64_t bias, UnwindState *state, UnwindRead *read, void *context)
{
	Machine machine = {.state = state, .read = read, .context = context};
	UnwindState caller = {0};
	UnwindStep step = follow_any(&machine, module, state->pc - bias - !state->pc_is_exact, &caller);
	if (step != STEP_DONE)
		return step;
	caller.pc &= processor_facts()->code_address_mask;
	if (caller.pc == 0 && !caller.pc_is_exact)
		return STEP_NO_RULE;
	*state = caller;
	return STEP_DONE;
}
