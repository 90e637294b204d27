#include "symbols/code/body_reader.h"
#include "symbols/code/fragments.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"

#include <string.h>

#define TABLE_ENTRIES_MAX 4096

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

/* `slot` is 0 for a table's first entry. */
static bool may_be_case(const Body *body, uint64_t jump, uint64_t slot, uint64_t address)
{
	const Part *part = body_part_of(body, address);
	CodeRange range;
	if (part)
		return address != body->entry && body_lines_up(body, part->start, address);
	return module_code_range(body->module, address, &range) && body_lines_up(body, range.start, address) &&
	       fragment_may_hold_case(body->module, &range, jump, slot, address);
}

static bool ends_part(const Body *body, uint64_t address)
{
	const Part *part = body_part_of(body, address - 1);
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
		if (!(body_marks_at(body, target) & MARK_DISPATCHED_TO) && !may_be_case(body, jump, slot, target)) {
			/* A case that cannot happen may point just past the end of the function, or of a fragment. */
			if (ends_part(body, target))
				continue;
			break;
		}
		reader_reach(reader, target, MARK_DISPATCHED_TO);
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

/* Where to go on from, and what the registers hold there. */
typedef struct {
	Step *step;
	Registers registers;
} Fork;

static void add_fork(const Body *body, uint64_t address, const Registers *registers, GArray *forks)
{
	Step *step = body_find_step(body, address);
	if (!step || body_marks_at(body, address) & MARK_FOLLOWED)
		return;
	body_set_mark(body, address, MARK_FOLLOWED);
	Fork fork = {step, *registers};
	g_array_append_val(forks, fork);
}

static void follow_fork(Reader *reader, Fork *fork, GArray *forks)
{
	Body *body = reader->body;
	for (Step *step = fork->step; step;) {
		const Instruction *instruction = &step->instruction;
		if (body_marks_at(body, instruction->address) & (MARK_JUMPED_TO | MARK_DISPATCHED_TO))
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
			body_set_mark(body, result.offset, MARK_DISPATCHED_TO);
		}
		uint64_t next = instruction->address + instruction->length;
		if (instruction->flow >= FLOW_JUMP || body_marks_at(body, next) & MARK_FOLLOWED)
			return;
		body_set_mark(body, next, MARK_FOLLOWED);
		step = body_find_step(body, next);
	}
}

/* Follows the registers along one path to each instruction: a table's address is the same along all. */
void reader_route_indirect_jumps(Reader *reader)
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
