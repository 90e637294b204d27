/*
 * Writes a JSON document a piece at a time, one piece to a line, so that a million events never make one
 * tree. A key is a plain ASCII word, or NULL inside an array. Values are consumed.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
	FILE *out;
	int depth;
	bool has_members; /* the innermost open container does */
} JsonWriter;

/* The bracket is `{` or `[` to open, `}` or `]` to close. */
void json_writer_open(JsonWriter *writer, const char *key, char bracket);
void json_writer_close(JsonWriter *writer, char bracket);
void json_writer_put(JsonWriter *writer, const char *key, json_t *value);
/* Puts each member of an object. */
void json_writer_put_members(JsonWriter *writer, json_t *object);
/* Puts a value that json_encode() gave. */
void json_writer_put_encoded(JsonWriter *writer, const char *key, const char *encoded);

/* Consumes the value; the caller frees the text. */
char *json_encode(json_t *value);

/* These never fail: NULL is null, stray bytes are escaped, and a count stops at the largest integer. */
json_t *json_text(const char *text);
json_t *json_count(uint64_t count);
/* These two give NULL, which a record leaves out, for NULL and for 0. */
json_t *json_text_if_any(const char *text);
json_t *json_count_if_any(uint64_t count);
/* For a line or a pid, where 0 means that there is none. */
json_t *json_count_or_null(uint64_t count);

typedef struct {
	const char *key;
	json_t *value; /* NULL leaves the member out */
} JsonMember;

/* An object of `{"key", value}` pairs, in their order. */
#define json_record(...)                                                                                     \
	json_record_of((JsonMember[]){__VA_ARGS__}, sizeof((JsonMember[]){__VA_ARGS__}) / sizeof(JsonMember))
json_t *json_record_of(const JsonMember *members, size_t count);
