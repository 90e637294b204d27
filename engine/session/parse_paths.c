#include "engine/session/parse_parts.h"

#define DEEPEST_PATH 10000

void parse_frame(Record *record, void *frames)
{
	Frame frame = {
		.function = record_text_or(record, "function", UNKNOWN),
		.module = record_text_or(record, "module", UNKNOWN),
		.file = record_text(record, "file"),
		.spec = record_text(record, "spec"),
		.line = record_number32(record, "line"),
		.inlined = record_flag(record, "inlined", false),
		.kernel = record_flag(record, "kernel", false),
		.language = record_text(record, "language"),
	};

	g_ptr_array_add(frames, (void *)store_frame(record->source->store, &frame));
}

/* A session gives frames by their place in its table, and a JSON report spells each one out. */
static GPtrArray *read_frames(Record *record)
{
	const GPtrArray *table = record->source->frames;
	json_auto_t *listed = record_value(record, "frames", JSON_ARRAY);
	GPtrArray *frames = g_ptr_array_sized_new((guint)json_array_size(listed));
	size_t i;
	json_t *each;

	if (json_array_size(listed) > DEEPEST_PATH)
		record_fail(record, "frames", "a stack may have at most %d frames", DEEPEST_PATH);
	json_array_foreach (listed, i, each) {
		if (json_is_object(each)) {
			g_auto(Record) frame = {record->source, record->span, json_incref(each), NULL};

			parse_frame(&frame, frames);
		} else if (table->len) {
			g_ptr_array_add(frames,
			                table->pdata[record_inner_number(record, "frames", each, table->len - 1)]);
		} else {
			record_fail(record, "frames", "this refers to the file's table of frames, which is missing");
		}
	}
	return frames;
}

/* A waker's "comm" is the name of its thread. */
static const Path *read_path(Record *record, bool is_waker, const Path *waker)
{
	g_autoptr(GPtrArray) frames = read_frames(record);
	const char *reason = record_text(record, "reason");
	Path path = {
		.incomplete = record_flag(record, "complete", !reason) ? NULL : reason ?: "reason unknown",
		.process = record_text(record, "process"),
		.comm = is_waker ? NULL : record_text(record, "comm"),
		.thread = is_waker ? record_text_or(record, "comm", UNKNOWN) : record_text(record, "thread"),
		.waker = waker,
		.lock = record_text(record, "lock"),
		.pid = record_number32(record, "pid"),
		.tid = record_number32(record, "tid"),
		.depth = frames->len,
		.frames = (const Frame *const *)frames->pdata,
	};

	return store_path(record->source->store, &path);
}

const Path *parse_path(Record *record)
{
	if (!record_has(record, "waker"))
		return read_path(record, false, NULL);

	g_auto(Record) waker = record_child(record, "waker", RECORD_SMALL);

	return read_path(record, false, read_path(&waker, true, NULL));
}

static void read_stack(Record *record, void *stacks)
{
	Stack stack = {
		.path = parse_path(record),
		.count = record_count(record, "count"),
		.weight = record_count(record, record_has(record, "bytes") ? "bytes"
	                                   : record_has(record, "sum") ? "sum"
	                                                               : "sum_ns"),
		.recent_count = record_signed(record, "recent_count"),
		.recent_weight = record_signed(record, "recent_weight"),
		.age_ns = record_count(record, "age_ns"),
	};

	g_array_append_val(stacks, stack);
}

GArray *parse_stacks(Record *record, const char *key)
{
	GArray *stacks = record_array(record, key, sizeof(Stack), read_stack);

	stacks_coalesce(stacks);
	return stacks;
}
