#include "symbols/sites/sites.h"

#include "symbols/code/frame_rules.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/code/witness.h"
#include "symbols/error.h"
#include "symbols/sites/approach.h"

#include <inttypes.h>

#define MOVE_INSTRUCTIONS_MAX 24
/* Instances often follow one another without a jump, and one instruction has room for only a few probes. */
#define INLINED_MOVE_INSTRUCTIONS_MAX 1
#define RESERVATION_INSTRUCTIONS_MAX 32
#define GO_CHECK_INSTRUCTIONS_MAX 10
#define GO_GROWTH_INSTRUCTIONS_MAX 80

/* The jump back to the entry, if a branch leads straight through a call to one: Go growing its stack. */
static const Step *growth_retry(const Body *body, const Step *branch)
{
	bool called = false;
	const Step *step = body_step_at(body, branch->instruction.target);
	for (int i = 0; step && i < GO_GROWTH_INSTRUCTIONS_MAX; i++, step = body_step_after(body, step)) {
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
static const Step *skip_go_stack_check(Approach *approach, SiteNeeds needs)
{
	const Step *retry = NULL;
	Approach ahead = *approach;
	for (int i = 0; i < GO_CHECK_INSTRUCTIONS_MAX && !ahead.frame_changed; i++) {
		const Step *step = ahead.step;
		const Instruction *branch = &step->instruction;
		const Step *found = branch->flow == FLOW_BRANCH ? growth_retry(ahead.body, step) : NULL;
		if ((branch->flow > FLOW_FILLER && !found) || !approach_step_over(&ahead))
			break;
		if (!found)
			continue;
		retry = found;
		*approach = ahead;
		approach->site.may_fault = approach->return_touched = false;
		if (needs & SITE_MAY_MOVE && branch->emulated && branch->taken_when != TAKEN_UNKNOWN) {
			approach->step = step;
			approach->site.retried_when = branch->taken_when;
		}
	}
	return retry;
}

static bool is_within_reservation(const Approach *approach)
{
	const Step *step = approach->step;
	for (int i = 0; i < RESERVATION_INSTRUCTIONS_MAX && step != body_step(approach->body, 0); i++) {
		const Instruction *before = &(--step)->instruction;
		if (before->reservation || before->flow >= FLOW_JUMP)
			return before->reservation == RESERVATION_OPENS;
	}
	return false;
}

static bool is_barred_call(const Approach *approach, SiteNeeds needs)
{
	Flow flow = approach->step->instruction.flow;
	return needs & SITE_AVOIDS_CALLS && (flow == FLOW_CALL || flow == FLOW_CALL_INDIRECT);
}

/* When Go preempts a goroutine between building an operand and using it, it later builds it again. */
static bool may_run_twice(const Approach *approach)
{
	Module *module = approach->body->module;
	const Instruction *instruction = &approach->step->instruction;
	return code_effects(module, instruction).writes & register_bit(processor_facts()->go_scratch) &&
	       module_is_go_code(module, instruction->address);
}

static bool skip_hazards(Approach *approach, SiteNeeds needs, GError **error)
{
	const Instruction *first = &approach->step->instruction;
	if (is_within_reservation(approach))
		return refuse(error, ERROR_UNSUPPORTED,
		              "The code at 0x%" PRIx64
		              " is part of an atomic sequence, which a probe would keep from ever ending.",
		              first->address);
	while (approach->step->instruction.hazard || may_run_twice(approach))
		if (!approach_advance(approach, approach->is_entry) ||
		    (needs & SITE_KEEPS_RETURN && approach->return_touched))
			return refuse(error, ERROR_UNSUPPORTED,
			              "The code at 0x%" PRIx64 " is %s, and no later instruction can stand in for it.",
			              first->address, first->hazard ?: "one that Go may run twice");
	if (is_barred_call(approach, needs))
		return refuse(
			error, ERROR_UNSUPPORTED,
			"The code at 0x%" PRIx64
			" is a call, and this kernel would kill a process with a shadow stack for a probe on it.",
			approach->step->instruction.address);
	return true;
}

static bool is_entry_place(const Place *place)
{
	return place->kind != PLACE_INSIDE && place->kind != PLACE_INLINED;
}

static RegisterSet argument_registers(Module *module, const Place *place)
{
	const ProcessorFacts *processor = processor_facts();
	if (!is_entry_place(place))
		return UINT32_MAX;
	const CallingConvention *convention =
		module_is_go_code(module, place->address) ? &processor->go : &processor->c;
	RegisterSet registers = 0;
	for (int i = 0; i < convention->argument_count; i++)
		registers |= register_bit(convention->arguments[i]);
	return registers;
}

bool site_keeps_arguments(Module *module, const Place *place, const Site *site)
{
	/* A copy on the stack takes one more load, for which the longest paths have no room. */
	for (RegisterSet rest = site->overwritten & argument_registers(module, place); rest; rest &= rest - 1) {
		Content copy = site_find_value(site, __builtin_ctz(rest));
		if (copy.kind != CONTENT_REGISTER || copy.size < sizeof(uint64_t))
			return false;
	}
	return !site->memory_changed && !site->may_fault;
}

static bool still_serves(const Approach *approach, const Place *place, SiteNeeds needs)
{
	UnwindRow row;
	uint64_t end;
	if (is_barred_call(approach, needs) || may_run_twice(approach) ||
	    (needs & SITE_KEEPS_RETURN && approach->return_touched))
		return false;
	if (needs & SITE_KEEPS_ARGUMENTS && !site_keeps_arguments(approach->body->module, place, &approach->site))
		return false;
	return !approach->frame_changed ||
	       frame_rule_at(approach->body->module, approach->step->instruction.address, &row, &end);
}

static void seek_emulated(Approach *approach, const Place *place, SiteNeeds needs)
{
	int reach = place->kind == PLACE_INLINED ? INLINED_MOVE_INSTRUCTIONS_MAX : MOVE_INSTRUCTIONS_MAX;
	Approach ahead = *approach;
	if (approach->body->has_unknown_labels)
		return;
	for (int i = 0; i < reach && !ahead.step->instruction.emulated; i++)
		if (!approach_advance(&ahead, false))
			return;
	const Instruction *found = &ahead.step->instruction;
	bool loops = found->flow >= FLOW_BRANCH && found->target >= approach->body->entry &&
	             found->target <= found->address;
	if (found->emulated && !(loops && approach->is_entry) && still_serves(&ahead, place, needs))
		*approach = ahead;
}

static bool add_repeat(Approach *approach, const Instruction *jump, GError **error)
{
	if (jump->hazard || jump->taken_when == TAKEN_UNKNOWN || jump == &approach->step->instruction)
		return refuse(
			error, ERROR_UNSUPPORTED,
			"The code loops back to its start from 0x%" PRIx64
			", in a way that cannot be told from a new arrival. Probe another line or its caller instead.",
			jump->address);
	if (!approach->site.repeats)
		approach->site.repeats = g_array_new(FALSE, FALSE, sizeof(Jump));
	Jump repeat = {.address = jump->address, .taken_when = jump->taken_when, .target = jump->target};
	g_array_append_val(approach->site.repeats, repeat);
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
static bool find_repeats(Approach *approach, const Place *place, const Step *retry, GError **error)
{
	const Body *body = approach->body;
	for (guint i = 0; i < body->steps->len; i++) {
		const Step *step = body_step(body, i);
		const Instruction *jump = &step->instruction;
		if ((jump->flow != FLOW_JUMP && jump->flow != FLOW_BRANCH) || step == retry ||
		    jump->target > approach->step->instruction.address)
			continue;
		if ((approach->is_entry ? jump->target >= body->entry : is_listed(place->repeats, jump->address)) &&
		    !add_repeat(approach, jump, error))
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

	bool is_entry = is_entry_place(place);
	g_autoptr(Body) body = read_vetted_body(module, place, is_entry, error);
	if (!body)
		return false;
	Approach approach = approach_from(body, place->address, is_entry);
	if (!approach.step)
		return refuse(error, ERROR_UNSUPPORTED,
		              "No instruction is known to start at 0x%" PRIx64
		              ", and a probe there could corrupt the program.",
		              place->address);

	const Step *retry =
		is_entry && module_is_go_code(module, place->address) ? skip_go_stack_check(&approach, needs) : NULL;
	if (!skip_hazards(&approach, needs, error))
		return false;
	if (needs & SITE_MAY_MOVE && !place->marker_arguments && !place->repeats)
		seek_emulated(&approach, place, needs);
	if (!find_repeats(&approach, place, retry, error)) {
		site_clear(&approach.site);
		return false;
	}
	*site = approach.site;
	site->address = approach.step->instruction.address;
	site->emulated = approach.step->instruction.emulated;
	return true;
}

Content site_find_value(const Site *site, int number)
{
	if (site->overwritten & register_bit(number))
		return site->copies[number];
	return (Content){.kind = CONTENT_REGISTER, .where = number, .size = sizeof(uint64_t)};
}

int site_find_register(const Site *site, int number)
{
	Content copy = site_find_value(site, number);
	bool is_plain = copy.kind == CONTENT_REGISTER && copy.size == sizeof(uint64_t) && !copy.plus;
	return is_plain ? copy.where : NO_REGISTER;
}

void site_clear(Site *site)
{
	g_clear_pointer(&site->repeats, g_array_unref);
}
