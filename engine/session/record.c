#include "engine/session/record.h"

#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <inttypes.h>
#include <math.h>

static void fail_at(Source *source, const char *at, const char *cause)
{
	if (source->error)
		return;

	g_autofree char *shown = text_escape(cause);
	size_t line = 1;

	for (const char *each = source->text.start; each < at; each++)
		line += *each == '\n';
	g_set_error(&source->error, PROBETOP_ERROR, ERROR_FAILED, "%s, line %zu: %s.", source->name, line, shown);
}

static json_t *decode(Source *source, Span span)
{
	json_error_t fault;
	json_t *value = json_loadb(span.start, (size_t)(span.end - span.start),
	                           JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);

	if (!value)
		fail_at(source, span.start + MAX(fault.position - 1, 0), fault.text);
	return value;
}

static GArray *outline(Source *source, Span span)
{
	SpanFault fault;
	GArray *parts = json_spans_split(span, &fault);

	if (!parts)
		fail_at(source, fault.at, fault.cause);
	return parts;
}

static bool is_container(Span value)
{
	return *value.start == '{' || *value.start == '[';
}

/* An empty array stands in for each container, so that its key is known and its type is no scalar's. */
static void decode_scalars(Record *record)
{
	Source *source = record->source;

	record->members = json_object();
	record->parts = outline(source, record->span);
	ARRAY_FOREACH (const Part, part, record->parts) {
		json_auto_t *key = decode(source, part->key);

		if (source->error)
			break;
		if (json_object_get(record->members, json_string_value(key)))
			fail_at(source, part->key.start, "this key appears twice");
		json_object_set_new(record->members, json_string_value(key),
		                    is_container(part->value) ? json_array() : decode(source, part->value));
	}
}

Record record_open(Source *source, Span span, RecordSize size)
{
	Record record = {.source = source, .span = span};

	if (*span.start != '{')
		fail_at(source, span.start, "an object was expected");
	else if (size == RECORD_SMALL)
		record.members = decode(source, span);
	else
		decode_scalars(&record);
	return record;
}

void record_clear(Record *record)
{
	g_clear_pointer(&record->members, json_decref);
	g_clear_pointer(&record->parts, g_array_unref);
}

static json_t *member(const Record *record, const char *key)
{
	json_t *value = json_object_get(record->members, key);

	return record->source->error || json_is_null(value) ? NULL : value;
}

bool record_has(Record *record, const char *key)
{
	return member(record, key) != NULL;
}

static const Span *locate(Record *record, const char *key)
{
	if (!member(record, key))
		return NULL;
	record->parts = record->parts ?: outline(record->source, record->span);
	ARRAY_FOREACH (const Part, part, record->parts) {
		json_auto_t *name = decode(record->source, part->key);

		if (g_strcmp0(json_string_value(name), key) == 0)
			return &part->value;
	}
	return NULL;
}

void record_fail(Record *record, const char *key, const char *format, ...)
{
	const Span *value = locate(record, key);
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	fail_at(record->source, value ? value->start : record->span.start, cause);
}

/* Tools that hold every number as a double write 5.0, or 1e+17. */
static bool read_whole(const json_t *value, int64_t *number)
{
	double real = json_real_value(value);

	*number = json_is_real(value) && fabs(real) < 0x1p63 ? (int64_t)real : json_integer_value(value);
	return json_is_integer(value) || (json_is_real(value) && (double)*number == real);
}

uint64_t record_inner_number(Record *record, const char *key, const json_t *value, uint64_t largest)
{
	int64_t number;

	if (read_whole(value, &number) && number >= 0 && (uint64_t)number <= largest)
		return (uint64_t)number;
	if (largest == INT64_MAX)
		record_fail(record, key, "\"%s\" must be a whole number, 0 or more", key);
	else
		record_fail(record, key, "\"%s\" must be a whole number from 0 to %" PRIu64, key, largest);
	return 0;
}

uint64_t record_number(Record *record, const char *key, uint64_t largest)
{
	const json_t *value = member(record, key);

	return value ? record_inner_number(record, key, value, largest) : 0;
}

int64_t record_signed(Record *record, const char *key)
{
	const json_t *value = member(record, key);
	int64_t number = 0;

	if (value && !read_whole(value, &number))
		record_fail(record, key, "\"%s\" must be a whole number", key);
	return MAX(number, -INT64_MAX);
}

double record_share(Record *record, const char *key)
{
	const json_t *value = member(record, key);
	double share = json_number_value(value);

	if (value && (!json_is_number(value) || share < 0 || share > G_MAXUINT16))
		record_fail(record, key, "\"%s\" must be a share, such as 0.25", key);
	return share;
}

bool record_flag(Record *record, const char *key, bool otherwise)
{
	const json_t *value = member(record, key);

	if (value && !json_is_boolean(value))
		record_fail(record, key, "\"%s\" must be true or false", key);
	return value ? json_is_true(value) : otherwise;
}

char *record_inner_text(Record *record, const char *key, const json_t *value)
{
	GString *text = g_string_new(NULL);

	if (!json_is_string(value))
		record_fail(record, key, "\"%s\" must hold text in double quotes", key);
	text_append_escaped(text, json_string_value(value) ?: "", json_string_length(value));
	return g_string_free(text, FALSE);
}

const char *record_text(Record *record, const char *key)
{
	const json_t *value = member(record, key);
	g_autofree char *text = value ? record_inner_text(record, key, value) : NULL;

	return store_text(record->source->store, text);
}

int record_inner_choice(Record *record, const char *key, const json_t *value, const char *const *words)
{
	for (int i = 0; json_is_string(value) && words[i]; i++)
		if (g_ascii_strcasecmp(json_string_value(value), words[i]) == 0)
			return i;

	g_autofree char *listed = g_strjoinv(", ", (char **)words);

	record_fail(record, key, "\"%s\" takes only these words: %s", key, listed);
	return 0;
}

int record_choice(Record *record, const char *key, const char *const *words, int otherwise)
{
	const json_t *value = member(record, key);

	return value ? record_inner_choice(record, key, value, words) : otherwise;
}

static void fail_for_type(Record *record, const char *key, json_type type)
{
	record_fail(record, key, "\"%s\" must be %s", key, type == JSON_ARRAY ? "an array" : "an object");
}

static const Span *locate_container(Record *record, const char *key, json_type type)
{
	const Span *value = locate(record, key);

	if (!value || *value->start == (type == JSON_ARRAY ? '[' : '{'))
		return value;
	fail_for_type(record, key, type);
	return NULL;
}

json_t *record_value(Record *record, const char *key, json_type type)
{
	json_t *value = member(record, key);

	if (value && record->parts) {
		const Span *span = locate_container(record, key, type);

		return span ? decode(record->source, *span) : NULL;
	}
	if (!value || json_typeof(value) == type)
		return json_incref(value);
	fail_for_type(record, key, type);
	return NULL;
}

Record record_child(Record *record, const char *key, RecordSize size)
{
	const Span *span = locate_container(record, key, JSON_OBJECT);

	return span ? record_open(record->source, *span, size)
	            : (Record){.source = record->source, .span = record->span};
}

bool record_each(Record *record, const char *key, RecordSize size, void (*visit)(Record *, void *),
                 void *data)
{
	const Span *span = locate_container(record, key, JSON_ARRAY);
	g_autoptr(GArray) elements = span ? outline(record->source, *span) : NULL;

	ARRAY_FOREACH (const Part, part, elements) {
		g_auto(Record) element = record_open(record->source, part->value, size);

		if (record->source->error)
			break;
		visit(&element, data);
	}
	return span != NULL;
}

const char *record_text_or(Record *record, const char *key, const char *otherwise)
{
	return record_text(record, key) ?: store_text(record->source->store, otherwise);
}

uint32_t record_number32(Record *record, const char *key)
{
	return (uint32_t)record_number(record, key, UINT32_MAX);
}

GArray *record_array(Record *record, const char *key, guint element_size, void (*visit)(Record *, void *))
{
	g_autoptr(GArray) array = g_array_new(FALSE, FALSE, element_size);

	return record_each(record, key, RECORD_SMALL, visit, array) ? g_steal_pointer(&array) : NULL;
}
