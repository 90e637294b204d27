#include "symbols/code/body.h"

#include "symbols/code/fragments.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/elf/handlers.h"

#include <stdlib.h>
#include <string.h>

#define PARTS_MAX 4096
#define BODY_BYTES_MAX (8 << 20)
#define UNSIZED_PART_BYTES 4096
#define TABLE_ENTRIES_MAX 4096
#define ROUNDS_MAX 32

typedef enum {
	MARK_START = 1 << 0,
	MARK_INTERIOR = 1 << 1,
	MARK_JUMPED_TO = 1 << 2,
	MARK_DISPATCHED_TO = 1 << 3,
	MARK_FOLLOWED = 1 << 4,
} Mark;

typedef enum {
	PART_MAIN,
	PART_FRAGMENT,
	PART_BORROWED, /* another function's code, or code of unknown extent: only what is reached counts */
} PartKind;

typedef struct {
	uint64_t start;
	uint64_t end;
	PartKind kind;
	const uint8_t *bytes;
	uint8_t *marks; /* Marks, for each byte */
} Part;

typedef struct {
	Body *body;
	GArray *pending;           /* addresses still to be walked from */
	FunctionTest *is_function; /* or NULL */
	guint parts_with_handlers; /* so many have had their exception handlers queued */
	size_t bytes;
	size_t table_entries;
	bool calls;
} Reader;

static Part *part_of(const Body *body, uint64_t address)
{
	for (guint i = 0; i < body->parts->len; i++) {
		Part *part = &g_array_index(body->parts, Part, i);
		if (address >= part->start && address < part->end)
			return part;
	}
	return NULL;
}

static Mark marks_at(const Body *body, uint64_t address)
{
	const Part *part = part_of(body, address);
	return part ? part->marks[address - part->start] : 0;
}

static void set_mark(const Body *body, uint64_t address, Mark mark)
{
	Part *part = part_of(body, address);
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

static bool is_boundary(const Reader *reader, uint64_t address)
{
	return reader->is_function && address != reader->body->entry &&
	       reader->is_function(reader->body->module, address);
}

/* Makes an address part of the body, to be walked from. */
static void reach(Reader *reader, uint64_t address, Mark mark)
{
	Body *body = reader->body;
	CodeRange range;
	if (!part_of(body, address)) {
		if (module_code_range(body->module, address, &range))
			add_part(reader, range.start, range.end,
			         fragment_is_certain(body->module, &range) ? PART_FRAGMENT : PART_BORROWED);
		else
			add_part(reader, address, address + UNSIZED_PART_BYTES, PART_BORROWED);
	}
	Part *part = part_of(body, address);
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
	const Part *part = part_of(reader->body, jump->target);
	if (!part || (part->kind == PART_BORROWED && jump->target != reader->body->entry)) {
		step->slot = linkage_stub_slot(module, jump->target);
		if (step->slot)
			step->route = ROUTE_LINKAGE;
		else if (part != part_of(reader->body, jump->address) && starts_function(module, jump))
			step->route = ROUTE_DIRECT;
	}
	if (step->route == ROUTE_WITHIN && is_boundary(reader, jump->target))
		step->route = ROUTE_DIRECT;
	if (step->route == ROUTE_WITHIN)
		reach(reader, jump->target, MARK_JUMPED_TO);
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
	const Part part = *part_of(body, address);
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
	} while (address < part.end && !is_boundary(reader, address));
	if (!code_runs_on(body->module, &step.instruction, may_not_return))
		return;
	if (is_boundary(reader, address))
		g_array_append_val(body->run_into, address);
	else
		reach(reader, address, 0);
}

static int compare_steps(const void *a, const void *b)
{
	uint64_t left = ((const Step *)a)->instruction.address, right = ((const Step *)b)->instruction.address;
	return (left > right) - (left < right);
}

static Step *find_step(const Body *body, uint64_t address)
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

static bool read_entry(Module *module, const Holding *table, size_t index, uint64_t *target)
{
	size_t available, size = table->entry_size;
	const uint8_t *bytes = module_bytes(module, table->table + index * size, &available);
	uint64_t entry = 0;
	if (!bytes || available < size || size == 0 || size > sizeof entry)
		return false;
	memcpy(&entry, bytes, size);
	uint64_t sign = table->is_signed ? UINT64_C(1) << (size * 8 - 1) : 0;
	*target = table->offset + ((entry ^ sign) - sign) * table->scale;
	return true;
}

/* Whether decoding straight on from the nearest known instruction arrives exactly at the address. */
static bool lines_up(const Body *body, uint64_t start, uint64_t address)
{
	uint64_t at = address;
	while (at > start && !(marks_at(body, at) & MARK_START))
		at--;
	Instruction instruction;
	while (at < address && code_decode(body->module, at, &instruction))
		at += instruction.length;
	return at == address;
}

/* `slot` is 0 for a table's first entry. */
static bool may_be_case(const Body *body, uint64_t jump, uint64_t slot, uint64_t address)
{
	const Part *part = part_of(body, address);
	CodeRange range;
	if (part)
		return address != body->entry && lines_up(body, part->start, address);
	return module_code_range(body->module, address, &range) && lines_up(body, range.start, address) &&
	       fragment_may_hold_case(body->module, &range, jump, slot, address);
}

static bool ends_part(const Body *body, uint64_t address)
{
	const Part *part = part_of(body, address - 1);
	return part && part->end == address;
}

/* A table's length is written nowhere, so it is taken to end at the first entry that cannot be a case. */
static bool follow_table(Reader *reader, uint64_t jump, const Holding *table, GArray *cases)
{
	Body *body = reader->body;
	uint64_t target;
	for (size_t i = 0; i < TABLE_ENTRIES_MAX && read_entry(body->module, table, i, &target); i++) {
		if (++reader->table_entries > BODY_BYTES_MAX) {
			body->incomplete = true;
			break;
		}
		body->has_unknown_labels |= target == body->entry && table->entry_size < sizeof target;
		uint64_t slot = i ? table->table + i * table->entry_size : 0;
		if (!(marks_at(body, target) & MARK_DISPATCHED_TO) && !may_be_case(body, jump, slot, target)) {
			/* A case that cannot happen may point just past the end of the function, or of a fragment. */
			if (ends_part(body, target))
				continue;
			break;
		}
		reach(reader, target, MARK_DISPATCHED_TO);
		g_array_append_val(cases, target);
	}
	return cases->len > 0;
}

static void route_indirect_jump(Reader *reader, Step *step, const Holding *destination, GArray *cases)
{
	Module *module = reader->body->module;
	if (destination->kind == HOLDS_ENTRY &&
	    follow_table(reader, step->instruction.address, destination, cases)) {
		step->route = ROUTE_WITHIN;
	} else if (destination->kind == HOLDS_SLOT && linkage_slot_symbol(module, destination->table)) {
		step->route = ROUTE_LINKAGE;
		step->slot = destination->table;
	} else if (destination->kind == HOLDS_ENTRY ? destination->entry_size == sizeof(uint64_t)
	                                            : destination->kind != HOLDS_COMPUTED) {
		step->route = ROUTE_POINTER;
	}
}

static bool has_route(const Body *body, Route wanted)
{
	for (guint i = 0; i < body->steps->len; i++)
		if (body_step(body, i)->instruction.flow == FLOW_JUMP_INDIRECT && body_step(body, i)->route == wanted)
			return true;
	return false;
}

/* Where to go on from, and what the registers hold there. */
typedef struct {
	Step *step;
	Registers registers;
} Fork;

static void add_fork(const Body *body, uint64_t address, const Registers *registers, GArray *forks)
{
	Step *step = find_step(body, address);
	if (!step || marks_at(body, address) & MARK_FOLLOWED)
		return;
	set_mark(body, address, MARK_FOLLOWED);
	Fork fork = {step, *registers};
	g_array_append_val(forks, fork);
}

static void follow_fork(Reader *reader, Fork *fork, GArray *forks)
{
	Body *body = reader->body;
	for (Step *step = fork->step; step;) {
		const Instruction *instruction = &step->instruction;
		if (marks_at(body, instruction->address) & (MARK_JUMPED_TO | MARK_DISPATCHED_TO))
			registers_join(&fork->registers);
		Holding result = registers_apply(&fork->registers, body->module, instruction);
		if (instruction->flow == FLOW_JUMP_INDIRECT) {
			g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(uint64_t));
			route_indirect_jump(reader, step, &result, cases);
			for (guint i = 0; i < cases->len; i++)
				add_fork(body, g_array_index(cases, uint64_t, i), &fork->registers, forks);
		} else if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP) {
			add_fork(body, instruction->target, &fork->registers, forks);
		} else if (result.kind == HOLDS_CONSTANT && result.offset != body->entry) {
			set_mark(body, result.offset, MARK_DISPATCHED_TO);
		}
		uint64_t next = instruction->address + instruction->length;
		if (instruction->flow >= FLOW_JUMP || marks_at(body, next) & MARK_FOLLOWED)
			return;
		set_mark(body, next, MARK_FOLLOWED);
		step = find_step(body, next);
	}
}

/* Follows the registers along one path to each instruction: a table's address is the same along all. */
static void route_indirect_jumps(Reader *reader)
{
	Body *body = reader->body;
	for (guint i = 0; i < body->parts->len; i++) {
		const Part *part = &g_array_index(body->parts, Part, i);
		for (size_t offset = 0; offset < part->end - part->start; offset++)
			part->marks[offset] &= ~MARK_FOLLOWED;
	}
	const Registers unknown = {0};
	g_autoptr(GArray) forks = g_array_new(FALSE, FALSE, sizeof(Fork));
	for (guint i = 0; i <= body->steps->len; i++) {
		add_fork(body, i ? body_step(body, i - 1)->instruction.address : body->entry, &unknown, forks);
		while (forks->len) {
			Fork fork = g_array_index(forks, Fork, forks->len - 1);
			g_array_set_size(forks, forks->len - 1);
			follow_fork(reader, &fork, forks);
		}
	}
}

/* The first address of each thing that the code reads or points at, if it lies in the body. */
static GHashTable *named_addresses(const Body *body)
{
	GHashTable *named = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < body->steps->len; i++) {
		const Instruction *instruction = &body_step(body, i)->instruction;
		if (instruction->flow == FLOW_ON && instruction->target && part_of(body, instruction->target))
			g_hash_table_add(named, GSIZE_TO_POINTER(instruction->target));
	}
	return named;
}

/* Queues the code in a gap, if all of it decodes and nothing in it is used as data. */
static void fill_gap(Reader *reader, const Part *part, uint64_t start, uint64_t end, GHashTable *data)
{
	guint queued = reader->pending->len;
	bool reached = false;
	Instruction instruction;
	for (uint64_t address = start; address < end && !is_boundary(reader, address);
	     address += instruction.length) {
		if ((data && g_hash_table_contains(data, GSIZE_TO_POINTER(address))) ||
		    !processor_decode(part->bytes + (address - part->start), end - address, address, &instruction)) {
			g_array_set_size(reader->pending, queued);
			return;
		}
		bool pads = instruction.flow == FLOW_TRAP || (instruction.flow == FLOW_FILLER && !reached);
		if (!reached && !pads)
			g_array_append_val(reader->pending, address);
		reached = !pads && instruction.flow < FLOW_JUMP;
	}
}

/* No jump shows the way to exception handlers, or to labels whose addresses are kept in data. */
static void fill_gaps(Reader *reader)
{
	Body *body = reader->body;
	bool has_labels = has_route(body, ROUTE_UNKNOWN) || has_route(body, ROUTE_POINTER);
	g_autoptr(GHashTable) data = has_labels ? NULL : named_addresses(body);
	for (guint i = 0; i < body->parts->len; i++) {
		const Part *part = &g_array_index(body->parts, Part, i);
		if (part->kind == PART_BORROWED || (part->kind == PART_MAIN && !reader->calls && !has_labels))
			continue;
		size_t size = part->end - part->start;
		for (size_t start = 0, end; start < size; start = end + 1) {
			for (end = start; end < size && !(part->marks[end] & (MARK_START | MARK_INTERIOR));)
				end++;
			if (end > start)
				fill_gap(reader, part, part->start + start, part->start + end, data);
		}
	}
}

/* A call's exception handler may be in a fragment that nothing else leads to. */
static void reach_handlers(Reader *reader)
{
	Body *body = reader->body;
	for (; reader->parts_with_handlers < body->parts->len; reader->parts_with_handlers++) {
		const Part part = g_array_index(body->parts, Part, reader->parts_with_handlers);
		const FrameRecord *record = extents_record_at(body->module, part.start);
		if (!record || !record->handlers)
			continue;
		g_autoptr(GArray) handlers = handlers_read(body->module, record);
		for (guint i = 0; i < handlers->len; i++) {
			uint64_t pad = g_array_index(handlers, Handler, i).landing_pad;
			CodeRange range;
			if (module_code_range(body->module, pad, &range) && range.start != part.start &&
			    fragment_is_certain(body->module, &range) && lines_up(body, range.start, pad))
				reach(reader, pad, MARK_DISPATCHED_TO);
		}
	}
}

/* With its frame set up, a function jumps through a pointer to a label of its own, in any of its fragments.
 */
static bool jumps_to_labels(const Body *body)
{
	for (guint i = 0; i < body->steps->len; i++) {
		const Step *step = body_step(body, i);
		if (step->instruction.flow == FLOW_JUMP_INDIRECT && step->route >= ROUTE_POINTER &&
		    frame_is_open(body->module, step->instruction.address))
			return true;
	}
	return false;
}

static void reach_named_fragments(Reader *reader)
{
	g_autoptr(GArray) starts = fragments_named_after(reader->body->module, reader->body->entry);
	for (guint i = 0; i < starts->len; i++)
		if (!part_of(reader->body, g_array_index(starts, uint64_t, i)))
			reach(reader, g_array_index(starts, uint64_t, i), MARK_DISPATCHED_TO);
}

/* A single cold part is nearly always reached by some branch. */
static bool is_scattered_without_names(const Body *body)
{
	int nameless = 0;
	CodeRange range;
	for (guint i = 0; i < body->parts->len; i++) {
		const Part *part = &g_array_index(body->parts, Part, i);
		nameless += part->kind == PART_FRAGMENT && module_code_range(body->module, part->start, &range) &&
		            !range.symbol;
	}
	return nameless > 1 || nameless_fragment_follows(body->module, body->entry);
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
	reach(&reader, entry, 0);
	for (int round = 0; pending->len && round < ROUNDS_MAX; round++) {
		walk_pending(&reader);
		if (has_route(body, ROUTE_UNKNOWN))
			route_indirect_jumps(&reader);
		reach_handlers(&reader);
		if (!pending->len)
			fill_gaps(&reader);
		if (!pending->len && jumps_to_labels(body))
			reach_named_fragments(&reader);
	}
	body->incomplete |= body->meets_data || pending->len > 0;
	body->may_lack_fragments = jumps_to_labels(body) && is_scattered_without_names(body);
	body->has_unknown_labels |= body->incomplete || has_route(body, ROUTE_UNKNOWN);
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
	return marks_at(body, address) & MARK_INTERIOR ? NULL : find_step(body, address);
}

bool body_covers(const Body *body, uint64_t address)
{
	return marks_at(body, address) & (MARK_START | MARK_INTERIOR);
}

bool body_jumps_to(const Body *body, uint64_t address)
{
	return marks_at(body, address) & MARK_JUMPED_TO;
}

bool body_dispatches_to(const Body *body, uint64_t address)
{
	return marks_at(body, address) & MARK_DISPATCHED_TO;
}
