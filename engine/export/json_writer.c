#include "engine/export/json_writer.h"

#include "symbols/text.h"

static void start_line(const JsonWriter *writer)
{
	fputc('\n', writer->out);
	for (int i = 0; i < writer->depth; i++)
		fputc(' ', writer->out);
}

static void start_member(JsonWriter *writer, const char *key)
{
	if (writer->has_members)
		fputc(',', writer->out);
	if (writer->depth)
		start_line(writer);
	if (key)
		fprintf(writer->out, "\"%s\": ", key);
	writer->has_members = true;
}

void json_writer_open(JsonWriter *writer, const char *key, char bracket)
{
	start_member(writer, key);
	fputc(bracket, writer->out);
	writer->depth++;
	writer->has_members = false;
}

void json_writer_close(JsonWriter *writer, char bracket)
{
	writer->depth--;
	if (writer->has_members)
		start_line(writer);
	fputc(bracket, writer->out);
	if (!writer->depth)
		fputc('\n', writer->out);
	writer->has_members = true;
}

char *json_encode(json_t *value)
{
	char *encoded = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(16));

	json_decref(value);
	if (!encoded)
		g_error("out of memory while writing JSON");
	return encoded;
}

void json_writer_put_encoded(JsonWriter *writer, const char *key, const char *encoded)
{
	start_member(writer, key);
	fputs(encoded, writer->out);
}

void json_writer_put(JsonWriter *writer, const char *key, json_t *value)
{
	g_autofree char *encoded = json_encode(value);

	json_writer_put_encoded(writer, key, encoded);
}

void json_writer_put_members(JsonWriter *writer, json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach (object, key, value)
		json_writer_put(writer, key, json_incref(value));
	json_decref(object);
}

json_t *json_text(const char *text)
{
	json_t *value = text ? json_string(text) : json_null();

	if (value)
		return value;

	g_autofree char *escaped = text_escape(text);

	return json_string(escaped);
}

json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *json_text_if_any(const char *text)
{
	return text ? json_text(text) : NULL;
}

json_t *json_count_if_any(uint64_t count)
{
	return count ? json_count(count) : NULL;
}

json_t *json_count_or_null(uint64_t count)
{
	return count ? json_count(count) : json_null();
}

json_t *json_record_of(const JsonMember *members, size_t count)
{
	json_t *object = json_object();

	for (size_t i = 0; i < count; i++)
		if (members[i].value)
			json_object_set_new_nocheck(object, members[i].key, members[i].value);
	return object;
}
