#include "engine/export/graphs.h"
#include "engine/export/words.h"
#include "engine/results/query.h"
#include "engine/system/arrays.h"

#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

/* The numbers of profile.proto's fields. */
typedef enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	TYPE_NAME = 1,
	TYPE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	ANY_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8,
	MAPPING_HAS_LINES = 9,
	MAPPING_HAS_INLINED = 10,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
} Field;

enum {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2,
};

/* Fields may come in any order, so each string, mapping and location is written when it is first needed. */
typedef struct {
	const GraphRequest *request;
	uint64_t period_ns;
	GString *bytes;
	GHashTable *strings;
	GHashTable *mappings;
	GHashTable *functions; /* by the indexes of their name and file */
	GHashTable *locations;
} Encoder;

static void put_varint(GString *message, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		g_string_append_c(message, (char)(number | 0x80));
	g_string_append_c(message, (char)number);
}

static void put_number(GString *message, Field field, uint64_t number)
{
	put_varint(message, field << 3 | WIRE_NUMBER);
	put_varint(message, number);
}

static void put_bytes(GString *message, Field field, const char *bytes, size_t length)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, length);
	g_string_append_len(message, bytes, (gssize)length);
}

/* Consumes the inner message. */
static void put_message(GString *message, Field field, GString *inner)
{
	put_bytes(message, field, inner->str, inner->len);
	g_string_free(inner, TRUE);
}

static GString *pair(Field first_field, uint64_t first, Field second_field, uint64_t second)
{
	GString *message = g_string_new(NULL);

	put_number(message, first_field, first);
	put_number(message, second_field, second);
	return message;
}

/* Numbers keys from 1 as they come. True for a new one. */
static bool number_key(GHashTable *table, const void *key, uint64_t *id)
{
	*id = GPOINTER_TO_SIZE(g_hash_table_lookup(table, key));
	if (*id)
		return false;
	*id = g_hash_table_size(table) + 1;
	return g_hash_table_insert(table, (void *)key, GSIZE_TO_POINTER(*id));
}

static uint64_t string_index(Encoder *encoder, const char *text)
{
	uint64_t id;

	text = text ?: "";
	if (number_key(encoder->strings, text, &id))
		put_bytes(encoder->bytes, PROFILE_STRING, text, strlen(text));
	return id - 1;
}

static GString *pair_of_strings(Encoder *encoder, Field key_field, const char *key, Field value_field,
                                const char *value)
{
	uint64_t key_index = string_index(encoder, key);

	return pair(key_field, key_index, value_field, string_index(encoder, value));
}

/* Marked as symbolised, or pprof would go looking for the binary. */
static uint64_t mapping_id(Encoder *encoder, const char *module)
{
	uint64_t file = string_index(encoder, module);
	uint64_t id;

	if (number_key(encoder->mappings, GSIZE_TO_POINTER(file), &id)) {
		GString *mapping = pair(ANY_ID, id, MAPPING_FILE, file);

		for (Field field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
			put_number(mapping, field, true);
		put_message(encoder->bytes, PROFILE_MAPPING, mapping);
	}
	return id;
}

static uint64_t function_id(Encoder *encoder, const Frame *frame)
{
	uint64_t name = string_index(encoder, frame->function);
	uint64_t file = string_index(encoder, frame->file);
	uint64_t id;

	if (number_key(encoder->functions, GSIZE_TO_POINTER(name << 32 | file), &id)) {
		GString *function = pair(FUNCTION_NAME, name, FUNCTION_FILE, file);

		put_number(function, ANY_ID, id);
		put_message(encoder->bytes, PROFILE_FUNCTION, function);
	}
	return id;
}

static uint64_t location_id(Encoder *encoder, const Frame *frame)
{
	uint64_t id;

	if (number_key(encoder->locations, frame, &id)) {
		GString *location = pair(ANY_ID, id, LOCATION_MAPPING, mapping_id(encoder, frame->module));

		put_message(location, LOCATION_LINE,
		            pair(LINE_FUNCTION, function_id(encoder, frame), LINE_NUMBER, frame->line));
		put_message(encoder->bytes, PROFILE_LOCATION, location);
	}
	return id;
}

static void put_label(Encoder *encoder, GString *sample, const char *key, const char *text)
{
	if (text)
		put_message(sample, SAMPLE_LABEL, pair_of_strings(encoder, LABEL_KEY, key, LABEL_TEXT, text));
}

static void put_sample(Encoder *encoder, const Stack *stack, const char *probe)
{
	static const Frame incomplete = {.function = "[incomplete]"};
	const GraphRequest *request = encoder->request;
	uint64_t amount = graph_amount(request->kind, stack, request->recent_only);
	uint64_t count = graph_amount(GRAPH_STACKS, stack, request->recent_only);

	if (!amount && !count)
		return;

	GString *sample = g_string_new(NULL);
	GString *locations = g_string_new(NULL);

	for (uint32_t i = 0; i < stack->path->depth; i++)
		put_varint(locations, location_id(encoder, stack->path->frames[i]));
	if (stack->path->incomplete)
		put_varint(locations, location_id(encoder, &incomplete));
	put_message(sample, SAMPLE_LOCATIONS, locations);
	put_number(sample, SAMPLE_VALUE, count);
	if (graph_types[request->kind].pprof[1].name)
		put_number(sample, SAMPLE_VALUE,
		           request->kind == GRAPH_PROFILE ? count * encoder->period_ns : amount);
	put_label(encoder, sample, "probe", probe);
	put_label(encoder, sample, "process", stack->path->process);
	put_label(encoder, sample, "thread", stack->path->thread);
	put_label(encoder, sample, "waker", stack->path->waker ? stack->path->waker->thread : NULL);
	put_label(encoder, sample, "lock", stack->path->lock);
	put_message(encoder->bytes, PROFILE_SAMPLE, sample);
}

static void put_value_type(Encoder *encoder, Field field, const PprofType *type)
{
	if (type->name)
		put_message(encoder->bytes, field,
		            pair_of_strings(encoder, TYPE_NAME, type->name, TYPE_UNIT, type->unit));
}

static void put_heading(Encoder *encoder, const Snapshot *snapshot, char *const *comments)
{
	const GraphRequest *request = encoder->request;
	const PprofType *types = graph_types[request->kind].pprof;
	bool is_sampled = request->kind == GRAPH_PROFILE;
	uint64_t skipped_ns =
		request->recent_only ? snapshot->elapsed_ns - MIN(snapshot->interval_ns, snapshot->elapsed_ns) : 0;

	string_index(encoder, "");
	mapping_id(encoder, snapshot->target.name); /* pprof takes the first for the program */
	put_value_type(encoder, PROFILE_SAMPLE_TYPE, &types[0]);
	put_value_type(encoder, PROFILE_SAMPLE_TYPE, &types[1]);
	put_value_type(encoder, PROFILE_PERIOD_TYPE, &types[is_sampled || request->kind == GRAPH_LEAKS]);
	put_number(encoder->bytes, PROFILE_PERIOD, is_sampled ? encoder->period_ns : 1);
	put_number(encoder->bytes, PROFILE_DURATION, snapshot->elapsed_ns - skipped_ns);
	if (snapshot->started_unix_ns)
		put_number(encoder->bytes, PROFILE_TIME, snapshot->started_unix_ns + skipped_ns);
	for (; *comments; comments++)
		put_number(encoder->bytes, PROFILE_COMMENT, string_index(encoder, *comments));
}

static void write_gzipped(const GString *bytes, FILE *out)
{
	z_stream stream = {.next_in = (Bytef *)bytes->str, .avail_in = (uInt)bytes->len};
	Bytef piece[16384];
	int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
	                          Z_DEFAULT_STRATEGY);

	while (status == Z_OK) {
		stream.next_out = piece;
		stream.avail_out = sizeof piece;
		status = deflate(&stream, Z_FINISH);
		fwrite(piece, 1, sizeof piece - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

void pprof_write(const Snapshot *snapshot, const GraphRequest *request, FILE *out)
{
	uint32_t hz = snapshot->profiles[PROFILE_CPU].hz;
	g_auto(GStrv) shortfalls = words_for_shortfalls(snapshot);
	g_auto(Query) query = query_of_snapshot(snapshot, NULL, request);
	g_autoptr(GString) bytes = g_string_new(NULL);
	g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
	Encoder encoder = {request, hz ? 1000000000 / hz : 0, bytes, strings, mappings, functions, locations};

	put_heading(&encoder, snapshot, shortfalls);
	ARRAY_FOREACH (const StackList, list, query.lists)
		ARRAY_FOREACH (const Stack, stack, list->stacks)
			put_sample(&encoder, stack, list->probe);
	write_gzipped(bytes, out);
}
