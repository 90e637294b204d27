/*
 * Typed access to the objects of a session file. A member that is absent or null has its default. The first
 * fault is kept, with its line, and whatever is read after it is a harmless default too.
 */
#pragma once

#include "engine/results/store.h"
#include "engine/session/json_spans.h"

#include <jansson.h>

typedef struct {
	const char *name;
	Span text;
	Store *store;
	GPtrArray *frames; /* the file's table */
	GError *error;
	GArray *grouped; /* the rows of all the probes' groups */
	GArray *recent_grouped;
} Source;

typedef struct {
	Source *source;
	Span span;
	json_t *members; /* of a large record, only those that are no array or object */
	GArray *parts;   /* found when first needed */
} Record;

typedef enum {
	RECORD_SMALL, /* decoded whole */
	RECORD_LARGE,
} RecordSize;

Record record_open(Source *source, Span span, RecordSize size);
void record_clear(Record *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Record, record_clear)

/* Keeps a fault at that member, or at the record if it has no such member. */
void record_fail(Record *record, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool record_has(Record *record, const char *key);
uint64_t record_number(Record *record, const char *key, uint64_t largest);
#define record_count(record, key) record_number(record, key, INT64_MAX)
uint32_t record_number32(Record *record, const char *key);
int64_t record_signed(Record *record, const char *key);
double record_share(Record *record, const char *key);
bool record_flag(Record *record, const char *key, bool otherwise);
/* Escaped, and in the store. */
const char *record_text(Record *record, const char *key);
const char *record_text_or(Record *record, const char *key, const char *otherwise);
/* The index of its word among NULL-terminated ones. */
int record_choice(Record *record, const char *key, const char *const *words, int otherwise);
/* A small array or object; NULL if it is absent. The caller owns a reference. */
json_t *record_value(Record *record, const char *key, json_type type);
/* An object, which is empty if it is absent. */
Record record_child(Record *record, const char *key, RecordSize size);
/* Visits each object of an array. False if it is absent. */
bool record_each(Record *record, const char *key, RecordSize size, void (*visit)(Record *, void *),
                 void *data);
/* The array that `visit` fills from the member's small objects; NULL if it is absent. */
GArray *record_array(Record *record, const char *key, guint element_size, void (*visit)(Record *, void *));

/* For what lies within the member `key`. Text is escaped, and the caller frees it. */
char *record_inner_text(Record *record, const char *key, const json_t *value);
uint64_t record_inner_number(Record *record, const char *key, const json_t *value, uint64_t largest);
int record_inner_choice(Record *record, const char *key, const json_t *value, const char *const *words);
