#include "engine/export/perfetto.h"

#include "engine/export/records.h"

typedef struct {
	uint64_t start_ns;
	uint64_t end_ns;
} Span;

typedef struct {
	const char *comm;
	GArray *outermost; /* Span: the calls so far that lie within no other, by time */
} Track;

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

static void write_event(JsonWriter *json, Track *track, const Event *event, guint number)
{
	Span span = {event->time_ns - MIN(event->duration_ns, event->time_ns), event->time_ns};
	json_t *arguments = record_of_arguments(event);

	json_object_update_missing_new(
		arguments, json_record({"return", json_text_if_any(event->result)}, {"cpu", json_count(event->cpu)},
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
}

/* A function ends together with the one that it tail-calls, which is the inner one and so has to come first.
 */
static int compare_ends(const void *left, const void *right)
{
	const Event *a = *(const Event *const *)left;
	const Event *b = *(const Event *const *)right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->duration_ns > b->duration_ns) - (a->duration_ns < b->duration_ns);
}

void perfetto_write(const Snapshot *snapshot, FILE *out)
{
	g_autoptr(GPtrArray) events = timeline_sorted(snapshot->timeline);
	g_autoptr(GHashTable) tracks = g_hash_table_new_full(NULL, NULL, NULL, track_free);
	JsonWriter json = {.out = out};

	g_ptr_array_sort(events, compare_ends);
	json_writer_open(&json, NULL, '{');
	json_writer_open(&json, "traceEvents", '[');
	for (guint i = 0; i < events->len; i++)
		write_event(&json, track_of(&json, tracks, events->pdata[i]), events->pdata[i], i);
	json_writer_close(&json, ']');
	json_writer_put(&json, "displayTimeUnit", json_string("ns"));
	json_writer_put(&json, "otherData",
	                json_record({"command", json_text(snapshot->target.command)},
	                            {"lost_events", json_count(snapshot->lost.events)},
	                            {"evicted_events", json_count(timeline_evicted(snapshot->timeline))}));
	json_writer_close(&json, '}');
}
