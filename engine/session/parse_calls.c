#include "engine/export/json_writer.h"
#include "engine/export/words.h"
#include "engine/results/event_values.h"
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

static void read_details(Record *record, const Event *event, GString *details)
{
	json_auto_t *all_typed = record_value(record, "values", JSON_OBJECT);
	json_auto_t *all_decoded = record_value(record, "decoded", JSON_OBJECT);
	EventValues values = event_values(event);

	for (EventValue value; (all_typed || all_decoded) && event_values_next(&values, &value);) {
		const json_t *typed = json_object_get(all_typed, value.name);
		const json_t *decoded = json_object_get(all_decoded, value.name);
		g_autofree char *words = decoded ? record_inner_text(record, "decoded", decoded) : NULL;
		g_autofree char *text = NULL;

		value.form = typed ? FORM_NULL : FORM_ABSENT;
		if (json_is_number(typed) || json_is_boolean(typed)) {
			value.form = FORM_LITERAL;
			text = json_encode(json_incref((json_t *)typed));
		} else if (typed && !json_is_null(typed)) {
			value.form = FORM_TEXT;
			text = record_inner_text(record, "values", typed);
		}
		value.typed = text ?: "";
		value.typed_length = strlen(value.typed);
		value.decoded = words ?: value.text;
		event_details_append(details, &value);
	}
}

Event parse_event(Record *record)
{
	json_auto_t *values = record_value(record, "args", JSON_OBJECT);
	g_autoptr(GString) arguments = g_string_new(NULL);
	g_autofree char *group = parse_key_json(record);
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

	Event event = {
		.time_ns = record_count(record, "time_ns"),
		.duration_ns = record_count(record, "duration_ns"),
		.pid = record_number32(record, "pid"),
		.tid = record_number32(record, "tid"),
		.cpu = (uint16_t)record_number(record, "cpu", UINT16_MAX),
		.kind = (uint8_t)read_event_kind(record),
		.argument_count = (uint8_t)json_object_size(values),
		.comm = record_text_or(record, "comm", UNKNOWN),
		.probe = record_text_or(record, "probe", UNKNOWN),
		.arguments = arguments->str,
		.result = record_text(record, "return"),
		.group = store_text(record->source->store, group),
	};
	g_autoptr(GString) details = g_string_new(NULL);

	read_details(record, &event, details);
	g_string_append_len(arguments, details->str, (gssize)details->len);
	event.details_size = (uint32_t)details->len;
	event.arguments = store_bytes(record->source->store, arguments->str, arguments->len);
	return event;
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

typedef struct {
	const HistogramWords *words;
	GArray *buckets;
} Buckets;

/* Only a value can be negative. */
static int64_t read_number(Record *record, const char *key, const HistogramWords *words)
{
	int64_t number = words == &value_words ? record_signed(record, key) : (int64_t)record_count(record, key);

	return MAX(number, -INT64_MAX);
}

static void read_bucket(Record *record, void *data)
{
	const Buckets *read = data;
	const HistogramWords *words = read->words;
	Bucket bucket = {read_number(record, words->low, words), read_number(record, words->high, words),
	                 record_count(record, "count")};

	if (bucket.high < bucket.low)
		record_fail(record, words->high, "a bucket's \"%s\" must be at least its \"%s\"", words->high,
		            words->low);
	if (bucket.count)
		g_array_append_val(read->buckets, bucket);
}

static int compare_buckets(const void *left, const void *right)
{
	const Bucket *a = left;
	const Bucket *b = right;

	return COMPARE(a->low, b->low) ?: COMPARE(a->high, b->high);
}

static void absorb_bucket(void *sum, const void *more)
{
	((Bucket *)sum)->count = saturating_sum(((Bucket *)sum)->count, ((const Bucket *)more)->count);
}

static Histogram read_histogram(Record *record, const HistogramWords *words)
{
	Histogram histogram = {
		.count = record_count(record, "count"),
		.sum = read_number(record, words->sum, words),
		.min = read_number(record, words->min, words),
		.max = read_number(record, words->max, words),
		.buckets = g_array_new(FALSE, FALSE, sizeof(Bucket)),
	};

	record_each(record, "buckets", RECORD_SMALL, read_bucket, &(Buckets){words, histogram.buckets});
	array_coalesce(histogram.buckets, compare_buckets, absorb_bucket);
	if (!histogram.buckets->len)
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

	latency->total = read_histogram(&record, &duration_words);
	latency->recent = read_histogram(&recent, &duration_words);
	latency->unfinished = record_count(&record, "unfinished");
	latency->cut_short = record_count(&record, "cut_short");
	latency->unmatched_ends = record_count(&record, "unmatched_ends");
	latency->begun_again = record_count(&record, "begun_again");
	latency->floor_ns = record_count(&record, "floor_ns");
	latency->slowest = record_array(&record, "slowest", sizeof(SlowCall), read_slow_call);
	for (size_t age = 1; age <= MIN(length, TREND_LENGTH); age++)
		latency->trend_ns[TREND_LENGTH - age] =
			record_inner_number(&record, "trend_ns", json_array_get(trend, length - age), INT64_MAX);
	return latency;
}

Hist *parse_hist(Record *probe)
{
	if (!record_has(probe, "hist"))
		return NULL;

	g_auto(Record) record = record_child(probe, "hist", RECORD_LARGE);
	g_auto(Record) recent = record_child(&record, "recent", RECORD_LARGE);
	Hist hist = {record_text_or(&record, "value", UNKNOWN), read_histogram(&record, &value_words),
	             read_histogram(&recent, &value_words)};

	return g_memdup2(&hist, sizeof(hist));
}
