#include "engine/export/perfetto.h"

#include "engine/export/explanation_words.h"
#include "engine/export/records.h"
#include "engine/results/path_key.h"
#include "engine/system/arrays.h"

typedef struct {
	uint64_t start_ns;
	uint64_t end_ns;
} Span;

typedef struct {
	const char *comm;
	GArray *outermost; /* Span: the calls so far that lie within no other, by time */
} Track;

/* An event of the timeline, an explained call, or one of its slices. */
typedef struct {
	Event event;
	const SlowCall *explained;
	const Slice *slice;
} Item;

static void track_free(void *track)
{
	g_array_unref(((Track *)track)->outermost);
	g_free(track);
}

static json_t *microseconds(uint64_t ns)
{
	return json_real((double)ns / 1000);
}

static json_t *trace_event(const Event *event, const char *phase, const char *name, json_t *arguments)
{
	return json_record({"ph", json_string(phase)}, {"name", json_text(name)},
	                   {"cat", json_string("probetop")}, {"pid", json_count(event->pid)},
	                   {"tid", json_count(event->tid)}, {"args", arguments});
}

static Track *track_of(JsonWriter *json, GHashTable *tracks, const Event *event)
{
	void *key = GSIZE_TO_POINTER((uint64_t)event->pid << 32 | event->tid);
	Track *track = g_hash_table_lookup(tracks, key);

	if (!track) {
		track = g_memdup2(&(Track){.outermost = g_array_new(FALSE, FALSE, sizeof(Span))}, sizeof *track);
		g_hash_table_insert(tracks, key, track);
	}
	if (track->comm != event->comm) {
		track->comm = event->comm;
		json_writer_put(
			json, NULL,
			trace_event(event, "M", "thread_name", json_record({"name", json_text(event->comm)})));
		if (event->pid == event->tid)
			json_writer_put(
				json, NULL,
				trace_event(event, "M", "process_name", json_record({"name", json_text(event->comm)})));
	}
	return track;
}

/* Slices on one track must nest, and the calls of coroutines do not. Calls come in the order of their ends.
 */
static bool add_if_nested(Track *track, Span span)
{
	const Span *spans = (const Span *)track->outermost->data;
	guint kept = track->outermost->len;

	while (kept && spans[kept - 1].start_ns >= span.start_ns)
		kept--;
	if (kept && spans[kept - 1].end_ns > span.start_ns)
		return false;
	g_array_append_val(g_array_set_size(track->outermost, kept), span);
	return true;
}

static void put_with(JsonWriter *json, json_t *record, json_t *more)
{
	json_object_update_new(record, more);
	json_writer_put(json, NULL, record);
}

static json_t *list_functions(const Path *path)
{
	json_t *functions = path ? json_array() : NULL;

	for (uint32_t i = 0; path && i < path->depth; i++)
		json_array_append_new(functions, json_text(path->frames[i]->function));
	return functions;
}

/* Brief waits, samples and system calls of which only a sum is known. */
static uint64_t count_summed(const Explanation *explanation)
{
	uint64_t count = 0;

	ARRAY_FOREACH (const Slice, slice, explanation->slices)
		count += slice->summed;
	return count;
}

static json_t *arguments_of(const Item *item)
{
	const Slice *slice = item->slice;
	json_t *arguments = record_of_arguments(&item->event);
	g_autofree char *sentence = item->explained ? explanation_sentence(item->explained) : NULL;
	g_autofree char *counts = item->explained ? explanation_counts(item->explained->explanation) : NULL;
	g_autofree char *note = item->explained ? explanation_shortfalls(item->explained->explanation) : NULL;
	g_autofree char *waker = slice && slice->kind == SLICE_BLOCKED ? waker_words(slice->path->waker) : NULL;

	json_object_update_missing_new(
		arguments,
		json_record({"summary", json_text_if_any(sentence)},
	                {"in_all", json_text_if_any(counts && *counts ? counts : NULL)},
	                {"not_drawn",
	                 item->explained ? json_count_if_any(count_summed(item->explained->explanation)) : NULL},
	                {"note", json_text_if_any(note)}, {"woken_by", json_text_if_any(waker)},
	                {"stack", list_functions(slice             ? slice->path
	                                         : item->explained ? item->explained->path
	                                                           : NULL)},
	                {"lock", slice && slice->path ? json_text_if_any(slice->path->lock) : NULL},
	                {"behind", slice && slice->kind == SLICE_WAITING ? json_text_if_any(slice->name) : NULL},
	                {"return", slice && slice->kind == SLICE_SYSCALL ? json_integer(slice->result) : NULL},
	                {"origin", slice && slice->is_origin ? json_true() : NULL}));
	return arguments;
}

/* An arrow joins two slices, so the waker gets one of no length, and the arrow ends just within the wait. */
static void write_wake_up(JsonWriter *json, GHashTable *tracks, const Item *wait, guint number)
{
	const Path *waker = wait->slice->path->waker;
	Event waking = {.pid = waker->pid, .tid = waker->tid, .comm = waker->thread};
	uint64_t time_ns = wait->event.time_ns - MIN(wait->event.duration_ns, 1);

	track_of(json, tracks, &waking);
	put_with(json, trace_event(&waking, "X", "wakes", json_record({"stack", list_functions(waker)})),
	         json_record({"ts", microseconds(time_ns)}, {"dur", microseconds(0)}));
	put_with(json, trace_event(&waking, "s", "wake-up", NULL),
	         json_record({"ts", microseconds(time_ns)}, {"id", json_count(number)}));
	put_with(
		json, trace_event(&wait->event, "f", "wake-up", NULL),
		json_record({"ts", microseconds(time_ns)}, {"id", json_count(number)}, {"bp", json_string("e")}));
}

static void write_item(JsonWriter *json, GHashTable *tracks, const Item *item, guint number)
{
	const Event *event = &item->event;
	Track *track = track_of(json, tracks, event);
	Span span = {event->time_ns - MIN(event->duration_ns, event->time_ns), event->time_ns};
	json_t *arguments = arguments_of(item);

	json_object_update_missing_new(
		arguments, json_record({"return", json_text_if_any(event->result)},
	                           {"cpu", item->slice ? NULL : json_count(event->cpu)},
	                           {"unfinished", event->kind == EVENT_UNFINISHED ? json_true() : NULL}));
	if (event->kind != EVENT_RETURNED) {
		put_with(json, trace_event(event, "i", event->probe, arguments),
		         json_record({"ts", microseconds(event->time_ns)}, {"s", json_string("t")}));
	} else if (add_if_nested(track, span)) {
		put_with(json, trace_event(event, "X", event->probe, arguments),
		         json_record({"ts", microseconds(span.start_ns)}, {"dur", microseconds(event->duration_ns)}));
	} else {
		put_with(json, trace_event(event, "b", event->probe, arguments),
		         json_record({"ts", microseconds(span.start_ns)}, {"id", json_count(number)}));
		put_with(json, trace_event(event, "e", event->probe, NULL),
		         json_record({"ts", microseconds(span.end_ns)}, {"id", json_count(number)}));
	}
	if (item->slice && item->slice->path && item->slice->path->waker)
		write_wake_up(json, tracks, item, number);
}

/* A function ends together with the one that it tail-calls, which is the inner one and so has to come first.
 */
static int compare_ends(const void *left, const void *right)
{
	const Event *a = &((const Item *)left)->event;
	const Event *b = &((const Item *)right)->event;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->duration_ns, b->duration_ns);
}

static Item item_of_slice(const SlowCall *call, const Slice *slice)
{
	static const char *const names[] = {
		[SLICE_BLOCKED] = "blocked", [SLICE_WAITING] = "waiting for a CPU", [SLICE_SAMPLE] = "sample"};
	Item item = {slice->call, .slice = slice};

	item.event.time_ns = event_start_ns(&call->event) + slice->start_ns + slice->duration_ns;
	item.event.duration_ns = slice->duration_ns;
	item.event.kind = slice->kind == SLICE_SAMPLE ? EVENT_INSTANT : EVENT_RETURNED;
	item.event.pid = call->event.pid;
	item.event.tid = call->event.tid;
	item.event.comm = call->event.comm;
	item.event.probe = names[slice->kind] ?: slice->name;
	return item;
}

/* Explained calls may lie within one another, and be on the timeline too. The first of such equals stays. */
static void add_once(GArray *items, GHashTable *seen, Item item, bool may_repeat)
{
	const Event *event = &item.event;
	uint64_t key =
		key_add_text(key_add(key_add(event->time_ns, event->duration_ns), event->tid), event->probe);

	if (may_repeat ? !g_hash_table_contains(seen, GSIZE_TO_POINTER(key))
	               : g_hash_table_add(seen, GSIZE_TO_POINTER(key)))
		g_array_append_val(items, item);
}

static GArray *list_items(const Snapshot *snapshot)
{
	GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		ARRAY_FOREACH (const SlowCall, call, probe->explained)
			add_once(items, seen, (Item){call->event, .explained = call}, false);
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		ARRAY_FOREACH (const SlowCall, call, probe->explained)
			ARRAY_FOREACH (const Slice, slice, call->explanation->slices)
				if (!slice->summed)
					add_once(items, seen, item_of_slice(call, slice), false);
	for (size_t i = 0; i < timeline_length(snapshot->timeline); i++)
		add_once(items, seen, (Item){.event = *timeline_at(snapshot->timeline, i)}, true);
	g_array_sort(items, compare_ends);
	return items;
}

bool perfetto_has_nothing(const Snapshot *snapshot)
{
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		if (array_length(probe->explained))
			return false;
	return timeline_length(snapshot->timeline) == 0;
}

void perfetto_write(const Snapshot *snapshot, FILE *out)
{
	g_autoptr(GArray) items = list_items(snapshot);
	g_autoptr(GHashTable) tracks = g_hash_table_new_full(NULL, NULL, NULL, track_free);
	JsonWriter json = {.out = out};

	json_writer_open(&json, NULL, '{');
	json_writer_open(&json, "traceEvents", '[');
	for (guint i = 0; i < items->len; i++)
		write_item(&json, tracks, &g_array_index(items, Item, i), i);
	json_writer_close(&json, ']');
	json_writer_put(&json, "displayTimeUnit", json_string("ns"));
	json_writer_put(&json, "otherData",
	                json_record({"command", json_text(snapshot->target.command)},
	                            {"lost_events", json_count(snapshot->lost.events)},
	                            {"evicted_events", json_count(timeline_evicted(snapshot->timeline))}));
	json_writer_close(&json, '}');
}
