#include "engine/export/json_parts.h"
#include "engine/export/words.h"
#include "engine/results/renaming.h"
#include "engine/results/waits.h"
#include "engine/system/arrays.h"

static const char *encoded_frame(Report *report, const Frame *frame)
{
	char *encoded = g_hash_table_lookup(report->spelt_frames, frame);

	if (!encoded) {
		encoded = json_encode(record_of_frame(frame));
		g_hash_table_insert(report->spelt_frames, (void *)frame, encoded);
	}
	return encoded;
}

Numbering numbering_new(void)
{
	return (Numbering){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
}

void numbering_clear(Numbering *numbering)
{
	g_ptr_array_unref(numbering->items);
	g_hash_table_unref(numbering->places);
}

json_t *numbering_take(Numbering *numbering, const void *item)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(numbering->places, item));

	if (!place) {
		g_ptr_array_add(numbering->items, (void *)item);
		place = numbering->items->len;
		g_hash_table_insert(numbering->places, (void *)item, GUINT_TO_POINTER(place));
	}
	return json_integer(place - 1);
}

static json_t *list_frames(Report *report, const Path *path)
{
	json_t *frames = json_array();

	for (uint32_t i = 0; i < path->depth; i++)
		json_array_append_new(frames, report->is_session
		                                  ? numbering_take(report->numbered_frames, path->frames[i])
		                                  : record_of_frame(path->frames[i]));
	return frames;
}

static json_t *record_of_waker(Report *report, const Path *waker)
{
	Path stack = *waker;
	json_t *record =
		json_record({"kind", json_string(waker_is_thread(waker)                    ? "thread"
	                                     : g_str_equal(waker->thread, WAKER_TIMER) ? "timer"
	                                                                               : "interrupt")},
	                {"comm", json_text(waker->thread)});

	stack.thread = stack.comm = NULL;
	json_object_update_new(record, report_path(report, &stack));
	return record;
}

static json_t *describe_path(Report *report, const Path *path)
{
	return json_record({"complete", json_boolean(!path->incomplete)},
	                   {"reason", json_text_if_any(path->incomplete)},
	                   {"process", json_text_if_any(path->process)}, {"comm", json_text_if_any(path->comm)},
	                   {"thread", json_text_if_any(path->thread)}, {"pid", json_count_if_any(path->pid)},
	                   {"tid", json_count_if_any(path->tid)}, {"lock", json_text_if_any(path->lock)},
	                   {"waker", path->waker ? record_of_waker(report, path->waker) : NULL});
}

json_t *report_path(Report *report, const Path *path)
{
	json_t *record = describe_path(report, path);

	json_object_set_new(record, "frames", list_frames(report, path));
	return record;
}

static void write_with_spelt_frames(Report *report, json_t *members, const Path *path)
{
	JsonWriter *json = &report->json;

	json_writer_open(json, NULL, '{');
	json_writer_put_members(json, members);
	json_writer_open(json, "frames", '[');
	for (uint32_t i = 0; i < path->depth; i++)
		json_writer_put_encoded(json, NULL, encoded_frame(report, path->frames[i]));
	json_writer_close(json, ']');
	json_writer_close(json, '}');
}

void report_write_with_path(Report *report, json_t *members, const Path *path)
{
	if (!path) {
		json_writer_put(&report->json, NULL, members);
		return;
	}
	json_object_update_new(members,
	                       report->is_session ? report_path(report, path) : describe_path(report, path));
	if (report->is_session)
		json_writer_put(&report->json, NULL, members);
	else
		write_with_spelt_frames(report, members, path);
}

json_t *report_recent(const Report *report, int64_t figure)
{
	return report->is_session && figure ? json_integer(figure) : NULL;
}

static bool has_unnamed_code(const Path *path)
{
	for (uint32_t i = 0; i < path->depth; i++)
		if (g_str_equal(path->frames[i]->function, UNNAMED_CODE_FRAME))
			return true;
	return path->waker && has_unnamed_code(path->waker);
}

/* A running trace keeps apart the paths that differ only in code which may yet be named. They read alike. */
static GArray *merge_unnamed(const GArray *stacks)
{
	GArray *merged = array_extend(stacks_new(), stacks);
	g_autoptr(Store) alike = store_new();
	g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);

	ARRAY_FOREACH (Stack, stack, merged) {
		if (has_unnamed_code(stack->path)) {
			const Path *key = store_foreign_path(alike, stack->path);

			stack->path = g_hash_table_lookup(firsts, key) ?: stack->path;
			g_hash_table_insert(firsts, (void *)key, (void *)stack->path);
		}
	}
	if (g_hash_table_size(firsts) > 0)
		stacks_coalesce(merged);
	return merged;
}

void report_write_stacks(Report *report, const char *key, GraphKind kind, const GArray *stacks)
{
	static const char *const keys[] = {
		[WEIGHT_NS] = "sum_ns", [WEIGHT_BYTES] = "bytes", [WEIGHT_VALUE] = "sum"};
	const char *weight = keys[graph_types[kind].weight];
	g_autoptr(GArray) merged = merge_unnamed(stacks);

	json_writer_open(&report->json, key, '[');
	ARRAY_FOREACH (const Stack, stack, merged)
		report_write_with_path(report,
		                       json_record({"count", json_count(stack->count)},
		                                   {weight, weight ? json_count(stack->weight) : NULL},
		                                   {"age_ns", json_count_if_any(stack->age_ns)},
		                                   {"recent_count", report_recent(report, stack->recent_count)},
		                                   {"recent_weight", report_recent(report, stack->recent_weight)}),
		                       stack->path);
	json_writer_close(&report->json, ']');
}

static json_t *list_wakers(Report *report, const GPtrArray *stacks)
{
	json_t *wakers = json_array();

	for (guint i = 0; stacks && i < stacks->len; i++) {
		const Stack *stack = stacks->pdata[i];
		json_t *record = stack->path->waker ? record_of_waker(report, stack->path->waker)
		                                    : json_record({"kind", json_string("unknown")},
		                                                  {"comm", json_null()}, {"frames", json_array()});

		json_object_update_new(record, json_record({"lock", json_text_if_any(stack->path->lock)},
		                                           {"count", json_count(stack->count)},
		                                           {"sum_ns", json_count(stack->weight)}));
		json_array_append_new(wakers, record);
	}
	return wakers;
}

void report_write_woken(Report *report, const GArray *blocked, const GArray *woken)
{
	g_autoptr(GArray) waits = merge_unnamed(blocked);
	g_autoptr(GArray) ended = merge_unnamed(woken);
	g_autoptr(GHashTable) wakers = wakers_by_wait(ended);
	g_autoptr(GArray) locks = locks_rank(woken);

	json_writer_open(&report->json, graph_names[GRAPH_OFFCPU], '[');
	ARRAY_FOREACH (const Stack, stack, waits)
		report_write_with_path(
			report,
			json_record({"count", json_count(stack->count)}, {"sum_ns", json_count(stack->weight)},
		                {"wakers", list_wakers(report, g_hash_table_lookup(wakers, wait_key(stack->path)))}),
			stack->path);
	json_writer_close(&report->json, ']');
	json_writer_open(&report->json, "locks", '[');
	ARRAY_FOREACH (const Lock, lock, locks)
		json_writer_put(&report->json, NULL,
		                json_record({"name", json_text(lock->name)}, {"count", json_count(lock->count)},
		                            {"sum_ns", json_count(lock->sum_ns)}));
	json_writer_close(&report->json, ']');
}
