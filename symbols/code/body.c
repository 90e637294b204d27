#include "symbols/code/body.h"

#include "symbols/code/body_reader.h"
#include "symbols/code/fragments.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"

#include <stdlib.h>

#define PARTS_MAX 4096
#define UNSIZED_PART_BYTES 4096
#define ROUNDS_MAX 32

Part *body_part_of(const Body *body, uint64_t address)
{
	for (guint i = 0; i < body->parts->len; i++) {
		Part *part = &g_array_index(body->parts, Part, i);
		if (address >= part->start && address < part->end)
			return part;
	}
	return NULL;
}

Mark body_marks_at(const Body *body, uint64_t address)
{
	const Part *part = body_part_of(body, address);
	return part ? part->marks[address - part->start] : 0;
}

void body_set_mark(const Body *body, uint64_t address, Mark mark)
{
	Part *part = body_part_of(body, address);
	if (part)
		part->marks[address - part->start] |= mark;
}

static bool add_part(Reader *reader, uint64_t start, uint64_t end, PartKind kind)
{
	Body *body = reader->body;
	size_t available;
	const uint8_t *bytes = module_bytes(body->module, start, &available);
	size_t size = bytes && end > start ? MIN(end - start, available) : 0;
	if (size == 0 || body->parts->len == PARTS_MAX || size > BODY_BYTES_MAX - reader->bytes) {
		body->incomplete = true;
		return false;
	}
	Part part = {start, start + size, kind, bytes, g_malloc0(size)};
	g_array_append_val(body->parts, part);
	reader->bytes += size;
	return true;
}

bool reader_stops_at(const Reader *reader, uint64_t address)
{
	return reader->is_function && address != reader->body->entry &&
	       reader->is_function(reader->body->module, address);
}

void reader_reach(Reader *reader, uint64_t address, Mark mark)
{
	Body *body = reader->body;
	CodeRange range;
	if (!body_part_of(body, address)) {
		if (module_code_range(body->module, address, &range))
			add_part(reader, range.start, range.end,
			         fragment_is_certain(body->module, &range) ? PART_FRAGMENT : PART_BORROWED);
		else
			add_part(reader, address, address + UNSIZED_PART_BYTES, PART_BORROWED);
	}
	Part *part = body_part_of(body, address);
	if (!part) {
		body->incomplete = true;
		return;
	}
	uint8_t *marks = &part->marks[address - part->start];
	if (!(*marks & MARK_START))
		g_array_append_val(reader->pending, address);
	*marks |= mark;
}

static bool starts_function(Module *module, const Instruction *jump)
{
	CodeRange range;
	if (!module_code_range(module, jump->target, &range))
		return !frame_is_open(module, jump->address);
	if (range.start != jump->target || fragment_is_certain(module, &range))
		return false;
	/* In a stripped file, only a branch to it tells the cold part of a function without a frame. */
	return range.symbol || (jump->flow == FLOW_JUMP && !frame_is_open(module, jump->address));
}

static void route_jump(Reader *reader, Step *step)
{
	Module *module = reader->body->module;
	const Instruction *jump = &step->instruction;
	const Part *part = body_part_of(reader->body, jump->target);
	if (!part || (part->kind == PART_BORROWED && jump->target != reader->body->entry)) {
		step->slot = linkage_stub_slot(module, jump->target);
		if (step->slot)
			step->route = ROUTE_LINKAGE;
		else if (part != body_part_of(reader->body, jump->address) && starts_function(module, jump))
			step->route = ROUTE_DIRECT;
	}
	if (step->route == ROUTE_WITHIN && reader_stops_at(reader, jump->target))
		step->route = ROUTE_DIRECT;
	if (step->route == ROUTE_WITHIN)
		reader_reach(reader, jump->target, MARK_JUMPED_TO);
}

static void route(Reader *reader, Step *step)
{
	switch (step->instruction.flow) {
	case FLOW_BRANCH:
	case FLOW_JUMP:
		route_jump(reader, step);
		break;
	case FLOW_JUMP_INDIRECT:
		step->route = ROUTE_UNKNOWN;
		break;
	case FLOW_CALL:
	case FLOW_CALL_INDIRECT:
		reader->calls = true;
		step->route = step->instruction.flow == FLOW_CALL ? ROUTE_DIRECT : ROUTE_POINTER;
		break;
	default:
		break;
	}
}

static void walk(Reader *reader, uint64_t address)
{
	Body *body = reader->body;
	const Part part = *body_part_of(body, address);
	bool may_not_return = false;
	Step step;
	do {
		size_t offset = address - part.start;
		step = (Step){0};
		if (part.marks[offset] & MARK_START)
			return;
		if (!processor_decode(part.bytes + offset, part.end - address, address, &step.instruction)) {
			body->meets_data |= !may_not_return;
			return;
		}
		part.marks[offset] |= MARK_START;
		for (size_t i = 1; i < step.instruction.length; i++)
			part.marks[offset + i] |= MARK_INTERIOR;
		route(reader, &step);
		g_array_append_val(body->steps, step);

		Flow flow = step.instruction.flow;
		if (flow >= FLOW_JUMP)
			return;
		if (flow != FLOW_FILLER)
			may_not_return = flow == FLOW_CALL || flow == FLOW_CALL_INDIRECT || flow == FLOW_SYSTEM;
		address += step.instruction.length;
	} while (address < part.end && !reader_stops_at(reader, address));
	if (!code_runs_on(body->module, &step.instruction, may_not_return))
		return;
	if (reader_stops_at(reader, address))
		g_array_append_val(body->run_into, address);
	else
		reader_reach(reader, address, 0);
}

static int compare_steps(const void *a, const void *b)
{
	uint64_t left = ((const Step *)a)->instruction.address, right = ((const Step *)b)->instruction.address;
	return (left > right) - (left < right);
}

Step *body_find_step(const Body *body, uint64_t address)
{
	Step key = {.instruction.address = address};
	return bsearch(&key, body->steps->data, body->steps->len, sizeof key, compare_steps);
}

static void walk_pending(Reader *reader)
{
	for (guint i = 0; i < reader->pending->len; i++)
		walk(reader, g_array_index(reader->pending, uint64_t, i));
	g_array_set_size(reader->pending, 0);
	g_array_sort(reader->body->steps, compare_steps);
}

bool body_lines_up(const Body *body, uint64_t start, uint64_t address)
{
	uint64_t at = address;
	while (at > start && !(body_marks_at(body, at) & MARK_START))
		at--;
	Instruction instruction;
	while (at < address && code_decode(body->module, at, &instruction))
		at += instruction.length;
	return at == address;
}

bool body_has_route(const Body *body, Route wanted)
{
	for (guint i = 0; i < body->steps->len; i++)
		if (body_step(body, i)->instruction.flow == FLOW_JUMP_INDIRECT && body_step(body, i)->route == wanted)
			return true;
	return false;
}

static void clear_part(void *part)
{
	g_free(((Part *)part)->marks);
}

Body *body_read(Module *module, uint64_t entry)
{
	return body_read_until(module, entry, NULL);
}

Body *body_read_until(Module *module, uint64_t entry, FunctionTest *is_function)
{
	Body *body = g_new(Body, 1);
	*body = (Body){
		.module = module,
		.entry = entry,
		.steps = g_array_sized_new(FALSE, FALSE, sizeof(Step), 64),
		.run_into = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
		.parts = g_array_new(FALSE, FALSE, sizeof(Part)),
	};
	g_array_set_clear_func(body->parts, clear_part);
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	Reader reader = {.body = body, .pending = pending, .is_function = is_function};

	CodeRange range;
	if (module_code_range(module, entry, &range))
		add_part(&reader, range.start, range.end,
		         range.start != entry                  ? PART_BORROWED
		         : fragment_is_certain(module, &range) ? PART_FRAGMENT
		                                               : PART_MAIN);
	reader_reach(&reader, entry, 0);
	for (int round = 0; pending->len && round < ROUNDS_MAX; round++) {
		walk_pending(&reader);
		if (body_has_route(body, ROUTE_UNKNOWN))
			reader_route_indirect_jumps(&reader);
		reader_reach_handlers(&reader);
		if (!pending->len)
			reader_fill_gaps(&reader);
		if (!pending->len)
			reader_reach_labels(&reader);
	}
	body->incomplete |= body->meets_data || pending->len > 0;
	body->may_lack_fragments = body_may_lack_fragments(body);
	body->has_unknown_labels |= body->incomplete || body_has_route(body, ROUTE_UNKNOWN);
	return body;
}

void body_free(Body *body)
{
	if (!body)
		return;
	g_array_unref(body->steps);
	g_array_unref(body->run_into);
	g_array_unref(body->parts);
	g_free(body);
}

const Step *body_step_at(const Body *body, uint64_t address)
{
	return body_marks_at(body, address) & MARK_INTERIOR ? NULL : body_find_step(body, address);
}

bool body_covers(const Body *body, uint64_t address)
{
	return body_marks_at(body, address) & (MARK_START | MARK_INTERIOR);
}

bool body_jumps_to(const Body *body, uint64_t address)
{
	return body_marks_at(body, address) & MARK_JUMPED_TO;
}

bool body_dispatches_to(const Body *body, uint64_t address)
{
	return body_marks_at(body, address) & MARK_DISPATCHED_TO;
}
