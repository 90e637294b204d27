#include "engine/export/words.h"
#include "engine/session/parse_parts.h"
#include "engine/system/arrays.h"
#include "symbols/text.h"

static EventKind read_event_kind(Record *record)
{
	EventKind otherwise = record_has(record, "duration_ns") ? EVENT_RETURNED : EVENT_INSTANT;

	if (record_flag(record, "unfinished", false))
		otherwise = EVENT_UNFINISHED;
	return (EventKind)record_choice(record, "kind", event_kind_words, (int)otherwise);
}

Event parse_event(Record *record)
{
	json_auto_t *values = record_value(record, "args", JSON_OBJECT);
	g_autoptr(GString) arguments = g_string_new(NULL);
	const char *key;
	json_t *value;

	if (json_object_size(values) > UINT8_MAX)
		record_fail(record, "args", "an event may have at most %d values", UINT8_MAX);
	json_object_foreach (values, key, value) {
		g_autofree char *text = record_inner_text(record, "args", value);

		text_append_escaped(arguments, key, strlen(key));
		g_string_append_c(arguments, '\0');
		g_string_append_len(arguments, text, (gssize)strlen(text) + 1);
	}
	return (Event){
		.time_ns = record_count(record, "time_ns"),
		.duration_ns = record_count(record, "duration_ns"),
		.pid = record_number32(record, "pid"),
		.tid = record_number32(record, "tid"),
		.cpu = (uint16_t)record_number(record, "cpu", UINT16_MAX),
		.kind = (uint8_t)read_event_kind(record),
		.argument_count = (uint8_t)json_object_size(values),
		.comm = record_text_or(record, "comm", UNKNOWN),
		.probe = record_text_or(record, "probe", UNKNOWN),
		.arguments = store_bytes(record->source->store, arguments->str, arguments->len),
		.result = record_text(record, "return"),
	};
}

static void log_event(Record *record, void *log)
{
	Event event = parse_event(record);

	timeline_log_append(log, &event);
}

Timeline *parse_timeline(Record *record)
{
	TimelineLog *log = timeline_log_new_after(record_count(record, "evicted_events"));

	record_each(record, "events", RECORD_SMALL, log_event, log);
	return timeline_log_close(log);
}

static void read_bucket(Record *record, void *buckets)
{
	Bucket bucket = {record_count(record, "low_ns"), record_count(record, "high_ns"),
	                 record_count(record, "count")};

	if (bucket.high_ns < bucket.low_ns)
		record_fail(record, "high_ns", "a bucket's \"high_ns\" must be at least its \"low_ns\"");
	if (bucket.count)
		g_array_append_val(buckets, bucket);
}

static int compare_buckets(const void *left, const void *right)
{
	const Bucket *a = left;
	const Bucket *b = right;

	return COMPARE(a->low_ns, b->low_ns) ?: COMPARE(a->high_ns, b->high_ns);
}

static void absorb_bucket(void *sum, const void *more)
{
	((Bucket *)sum)->count = saturating_sum(((Bucket *)sum)->count, ((const Bucket *)more)->count);
}

static Histogram read_histogram(Record *record)
{
	Histogram histogram = {
		.count = record_count(record, "count"),
		.sum_ns = record_count(record, "sum_ns"),
		.min_ns = record_count(record, "min_ns"),
		.max_ns = record_count(record, "max_ns"),
		.buckets = record_array(record, "buckets", sizeof(Bucket), read_bucket),
	};

	array_coalesce(histogram.buckets, compare_buckets, absorb_bucket);
	if (histogram.buckets && !histogram.buckets->len)
		g_clear_pointer(&histogram.buckets, g_array_unref);
	return histogram;
}

static void read_slow_call(Record *record, void *calls)
{
	SlowCall call = {parse_event(record), .path = record_has(record, "frames") ? parse_path(record) : NULL};

	g_array_append_val(calls, call);
}

Latency *parse_latency(Record *probe)
{
	if (!record_has(probe, "latency"))
		return NULL;

	g_auto(Record) record = record_child(probe, "latency", RECORD_LARGE);
	g_auto(Record) recent = record_child(&record, "recent", RECORD_LARGE);
	json_auto_t *trend = record_value(&record, "trend_ns", JSON_ARRAY);
	Latency *latency = g_new0(Latency, 1);
	size_t length = json_array_size(trend);

	latency->total = read_histogram(&record);
	latency->recent = read_histogram(&recent);
	latency->unfinished = record_count(&record, "unfinished");
	latency->floor_ns = record_count(&record, "floor_ns");
	latency->slowest = record_array(&record, "slowest", sizeof(SlowCall), read_slow_call);
	for (size_t age = 1; age <= MIN(length, TREND_LENGTH); age++)
		latency->trend_ns[TREND_LENGTH - age] =
			record_inner_number(&record, "trend_ns", json_array_get(trend, length - age), INT64_MAX);
	return latency;
}
