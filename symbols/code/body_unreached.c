#include "symbols/code/body_reader.h"
#include "symbols/code/fragments.h"
#include "symbols/code/frame_rules.h"
#include "symbols/module/handlers.h"

/* The first address of each thing that the code reads or points at, if it lies in the body. */
static GHashTable *named_addresses(const Body *body)
{
	GHashTable *named = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < body->steps->len; i++) {
		const Instruction *instruction = &body_step(body, i)->instruction;
		if (instruction->flow == FLOW_ON && instruction->target && body_part_of(body, instruction->target))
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
	for (uint64_t address = start; address < end && !reader_stops_at(reader, address);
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

void reader_fill_gaps(Reader *reader)
{
	Body *body = reader->body;
	bool has_labels = body_has_route(body, ROUTE_UNKNOWN) || body_has_route(body, ROUTE_POINTER);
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

void reader_reach_handlers(Reader *reader)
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
			    fragment_is_certain(body->module, &range) && body_lines_up(body, range.start, pad))
				reader_reach(reader, pad, MARK_DISPATCHED_TO);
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

void reader_reach_labels(Reader *reader)
{
	if (!jumps_to_labels(reader->body))
		return;
	g_autoptr(GArray) starts = fragments_named_after(reader->body->module, reader->body->entry);
	for (guint i = 0; i < starts->len; i++)
		if (!body_part_of(reader->body, g_array_index(starts, uint64_t, i)))
			reader_reach(reader, g_array_index(starts, uint64_t, i), MARK_DISPATCHED_TO);
}

/* A single cold part is nearly always reached by some branch. */
bool body_may_lack_fragments(const Body *body)
{
	if (!jumps_to_labels(body))
		return false;
	int nameless = 0;
	CodeRange range;
	for (guint i = 0; i < body->parts->len; i++) {
		const Part *part = &g_array_index(body->parts, Part, i);
		nameless += part->kind == PART_FRAGMENT && module_code_range(body->module, part->start, &range) &&
		            !range.symbol;
	}
	return nameless > 1 || nameless_fragment_follows(body->module, body->entry);
}
