#include "symbols/sites/sites.h"

#include "symbols/code/arrivals.h"
#include "symbols/code/fragments.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/code/witness.h"
#include "symbols/error.h"

#include <inttypes.h>

#define MOVE_INSTRUCTIONS_MAX 24
/* Instances often follow one another without a jump, and one instruction has room for only a few probes. */
#define INLINED_MOVE_INSTRUCTIONS_MAX 1
#define RESERVATION_INSTRUCTIONS_MAX 32
#define GO_CHECK_INSTRUCTIONS_MAX 10
#define GO_GROWTH_INSTRUCTIONS_MAX 80

/* A candidate site, and what has happened on the straight way to it from the place. */
typedef struct {
	const Body *body;
	const Step *step;
	bool is_entry;
	Site site;
	bool frame_changed;
	bool return_touched;
	bool may_fault;
} Cursor;

static const Step *step_after(const Body *body, const Step *step)
{
	return body_step_at(body, step->instruction.address + step->instruction.length);
}

static bool is_own_stack(const Cursor *cursor, const Effects *effects)
{
	const Sum *sum = &effects->sum;
	return sum->base == processor_facts()->stack_pointer && sum->index == NO_REGISTER &&
	       sum->offset + effects->size <= cursor->site.stack_depth;
}

/* A global, a thread's variable and the stack are always there; what a pointer leads to may not be. */
static bool access_may_fault(const Effects *effects)
{
	const Sum *sum = &effects->sum;
	if ((!effects->reads_memory && !effects->writes_memory) || effects->thread_local)
		return false;
	return sum->index != NO_REGISTER ||
	       (sum->base != NO_REGISTER && sum->base != processor_facts()->stack_pointer);
}

/* Moves past one instruction without asking where it may jump. */
static bool step_over(Cursor *cursor)
{
	const ProcessorFacts *processor = processor_facts();
	const Step *next = step_after(cursor->body, cursor->step);
	Effects effects = code_effects(cursor->body->module, &cursor->step->instruction);
	int64_t depth = (int64_t)cursor->site.stack_depth - effects.stack_change;
	bool loses_return = effects.writes & ~effects.reads & register_bit(processor->link_register);
	if (!next || loses_return || !effects.stack_known || depth < 0 || depth > INT32_MAX)
		return false;
	cursor->site.overwritten |= effects.writes & ~register_bit(processor->stack_pointer);
	cursor->site.memory_changed |= effects.writes_memory && !is_own_stack(cursor, &effects);
	cursor->site.stack_depth = (uint32_t)depth;
	cursor->frame_changed |= depth || effects.writes & register_bit(processor->frame_pointer);
	cursor->return_touched |=
		depth || (effects.reads | effects.writes) & register_bit(processor->link_register);
	cursor->may_fault |= effects.may_trap || access_may_fault(&effects);
	cursor->step = next;
	return true;
}

/* Moves to the next instruction, if that runs exactly when this one does, the function's own loops aside. */
static bool advance(Cursor *cursor, bool into_loops)
{
	const Body *body = cursor->body;
	if (cursor->step->instruction.flow > FLOW_FILLER || cursor->step->instruction.reservation ||
	    !step_over(cursor))
		return false;
	uint64_t address = cursor->step->instruction.address;
	if (body_dispatches_to(body, address) ||
	    fragment_or_function_at(body->module, address) != START_OF_NOTHING)
		return false;
	return body_jumps_to(body, address) ? into_loops : !arrivals_possible(body, address);
}

/* The jump back to the entry, if a branch leads straight through a call to one: Go growing its stack. */
static const Step *growth_retry(const Body *body, const Step *branch)
{
	bool called = false;
	const Step *step = body_step_at(body, branch->instruction.target);
	for (int i = 0; step && i < GO_GROWTH_INSTRUCTIONS_MAX; i++, step = step_after(body, step)) {
		Flow flow = step->instruction.flow;
		if (flow >= FLOW_BRANCH)
			return called && flow == FLOW_JUMP && step->instruction.target == body->entry ? step : NULL;
		called |= flow == FLOW_CALL;
	}
	return NULL;
}

/*
 * Moves past the check or, if the probe may move, onto its last branch. Returns the retry, which then needs
 * no probe; NULL if there is no check.
 */
static const Step *skip_go_stack_check(Cursor *cursor, SiteNeeds needs)
{
	const Step *retry = NULL;
	Cursor ahead = *cursor;
	for (int i = 0; i < GO_CHECK_INSTRUCTIONS_MAX && !ahead.frame_changed; i++) {
		const Step *step = ahead.step;
		const Instruction *branch = &step->instruction;
		const Step *found = branch->flow == FLOW_BRANCH ? growth_retry(ahead.body, step) : NULL;
		if ((branch->flow > FLOW_FILLER && !found) || !step_over(&ahead))
			break;
		if (!found)
			continue;
		retry = found;
		*cursor = ahead;
		cursor->may_fault = cursor->return_touched = false;
		if (needs & SITE_MAY_MOVE && branch->emulated && branch->taken_when != TAKEN_UNKNOWN) {
			cursor->step = step;
			cursor->site.retried_when = branch->taken_when;
		}
	}
	return retry;
}

static bool is_within_reservation(const Cursor *cursor)
{
	const Step *step = cursor->step;
	for (int i = 0; i < RESERVATION_INSTRUCTIONS_MAX && step != body_step(cursor->body, 0); i++) {
		const Instruction *before = &(--step)->instruction;
		if (before->reservation || before->flow >= FLOW_JUMP)
			return before->reservation == RESERVATION_OPENS;
	}
	return false;
}

static bool is_barred_call(const Cursor *cursor, SiteNeeds needs)
{
	Flow flow = cursor->step->instruction.flow;
	return needs & SITE_AVOIDS_CALLS && (flow == FLOW_CALL || flow == FLOW_CALL_INDIRECT);
}

/* When Go preempts a goroutine between building an operand and using it, it later builds it again. */
static bool may_run_twice(const Cursor *cursor)
{
	Module *module = cursor->body->module;
	const Instruction *instruction = &cursor->step->instruction;
	return code_effects(module, instruction).writes & register_bit(processor_facts()->go_scratch) &&
	       module_is_go_code(module, instruction->address);
}

static bool skip_hazards(Cursor *cursor, SiteNeeds needs, GError **error)
{
	const Instruction *first = &cursor->step->instruction;
	if (is_within_reservation(cursor))
		return refuse(error, ERROR_UNSUPPORTED,
		              "The code at 0x%" PRIx64
		              " is part of an atomic sequence, which a probe would keep from ever ending.",
		              first->address);
	while (cursor->step->instruction.hazard || may_run_twice(cursor))
		if (!advance(cursor, cursor->is_entry) || (needs & SITE_KEEPS_RETURN && cursor->return_touched))
			return refuse(error, ERROR_UNSUPPORTED,
			              "The code at 0x%" PRIx64 " is %s, and no later instruction can stand in for it.",
			              first->address, first->hazard ?: "one that Go may run twice");
	if (is_barred_call(cursor, needs))
		return refuse(
			error, ERROR_UNSUPPORTED,
			"The code at 0x%" PRIx64
			" is a call, and this kernel would kill a process with a shadow stack for a probe on it.",
			cursor->step->instruction.address);
	return true;
}

static RegisterSet argument_registers(const Cursor *cursor)
{
	const ProcessorFacts *processor = processor_facts();
	if (!cursor->is_entry)
		return UINT32_MAX;
	const CallingConvention *convention =
		module_is_go_code(cursor->body->module, cursor->body->entry) ? &processor->go : &processor->c;
	RegisterSet registers = 0;
	for (int i = 0; i < convention->argument_count; i++)
		registers |= register_bit(convention->arguments[i]);
	return registers;
}

static bool still_serves(const Cursor *cursor, SiteNeeds needs)
{
	const Site *site = &cursor->site;
	UnwindRow row;
	uint64_t end;
	if (is_barred_call(cursor, needs) || may_run_twice(cursor) ||
	    (needs & SITE_KEEPS_RETURN && cursor->return_touched))
		return false;
	/* The call that crashes is the one whose arguments matter most. */
	if (needs & SITE_KEEPS_ARGUMENTS &&
	    (site->overwritten & argument_registers(cursor) || site->memory_changed || cursor->may_fault))
		return false;
	return !cursor->frame_changed ||
	       frame_rule_at(cursor->body->module, cursor->step->instruction.address, &row, &end);
}

static void seek_emulated(Cursor *cursor, SiteNeeds needs, int reach)
{
	Cursor ahead = *cursor;
	if (cursor->body->has_unknown_labels)
		return;
	for (int i = 0; i < reach && !ahead.step->instruction.emulated; i++)
		if (!advance(&ahead, false))
			return;
	const Instruction *found = &ahead.step->instruction;
	bool loops =
		found->flow >= FLOW_BRANCH && found->target >= cursor->body->entry && found->target <= found->address;
	if (found->emulated && !(loops && cursor->is_entry) && still_serves(&ahead, needs))
		*cursor = ahead;
}

static bool add_repeat(Cursor *cursor, const Instruction *jump, GError **error)
{
	if (jump->hazard || jump->taken_when == TAKEN_UNKNOWN || jump == &cursor->step->instruction)
		return refuse(
			error, ERROR_UNSUPPORTED,
			"The code loops back to its start from 0x%" PRIx64
			", in a way that cannot be told from a new arrival. Probe another line or its caller instead.",
			jump->address);
	if (!cursor->site.repeats)
		cursor->site.repeats = g_array_new(FALSE, FALSE, sizeof(Jump));
	Jump repeat = {.address = jump->address, .taken_when = jump->taken_when, .target = jump->target};
	g_array_append_val(cursor->site.repeats, repeat);
	return true;
}

static bool is_listed(const uint64_t *addresses, uint64_t address)
{
	while (addresses && *addresses && *addresses != address)
		addresses++;
	return addresses && *addresses;
}

/* Every jump back to an entry is a loop. Which jumps to any other place are, only its debug information
 * tells. */
static bool find_repeats(Cursor *cursor, const Place *place, const Step *retry, GError **error)
{
	const Body *body = cursor->body;
	for (guint i = 0; i < body->steps->len; i++) {
		const Step *step = body_step(body, i);
		const Instruction *jump = &step->instruction;
		if ((jump->flow != FLOW_JUMP && jump->flow != FLOW_BRANCH) || step == retry ||
		    jump->target > cursor->step->instruction.address)
			continue;
		if ((cursor->is_entry ? jump->target >= body->entry : is_listed(place->repeats, jump->address)) &&
		    !add_repeat(cursor, jump, error))
			return false;
	}
	return true;
}

bool site_is_boundary(Module *module, uint64_t address)
{
	g_autoptr(Body) body = module_facts(module)->native ? witness_body_around(module, address, NULL) : NULL;
	return body != NULL;
}

bool site_is_emulated(Module *module, uint64_t address)
{
	Instruction instruction;
	return code_decode(module, address, &instruction) && instruction.emulated;
}

bool site_is_entry(Module *module, uint64_t start)
{
	return !frame_is_open(module, start) && !linkage_stub_slot(module, start);
}

static Body *read_vetted_body(Module *module, const Place *place, bool is_entry, GError **error)
{
	if (place->marker_arguments)
		return witness_marker_body(module, place->address, error);
	if (!is_entry)
		return witness_body_around(module, place->address, error);
	return witness_entry(module, place->address, error) ? body_read(module, place->address) : NULL;
}

bool site_choose(Module *module, const Place *place, SiteNeeds needs, Site *site, GError **error)
{
	*site = (Site){0};
	if (!module_facts(module)->native)
		return refuse(error, ERROR_UNSUPPORTED, "%s is built for another processor or word size.",
		              module_facts(module)->name);

	bool is_entry = place->kind != PLACE_INSIDE && place->kind != PLACE_INLINED;
	g_autoptr(Body) body = read_vetted_body(module, place, is_entry, error);
	if (!body)
		return false;
	Cursor cursor = {.body = body, .step = body_step_at(body, place->address), .is_entry = is_entry};
	if (!cursor.step)
		return refuse(error, ERROR_UNSUPPORTED,
		              "No instruction is known to start at 0x%" PRIx64
		              ", and a probe there could corrupt the program.",
		              place->address);

	const Step *retry =
		is_entry && module_is_go_code(module, place->address) ? skip_go_stack_check(&cursor, needs) : NULL;
	if (!skip_hazards(&cursor, needs, error))
		return false;
	if (needs & SITE_MAY_MOVE && !place->marker_arguments && !place->repeats)
		seek_emulated(&cursor, needs,
		              place->kind == PLACE_INLINED ? INLINED_MOVE_INSTRUCTIONS_MAX : MOVE_INSTRUCTIONS_MAX);
	if (!find_repeats(&cursor, place, retry, error)) {
		site_clear(&cursor.site);
		return false;
	}
	*site = cursor.site;
	site->address = cursor.step->instruction.address;
	site->emulated = cursor.step->instruction.emulated;
	return true;
}

void site_clear(Site *site)
{
	g_clear_pointer(&site->repeats, g_array_unref);
}
