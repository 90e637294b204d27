/*
 * Finds where the parts of a JSON text lie, without decoding them. jansson can then decode a session a record
 * at a time: a tree of a million events would take gigabytes, and would not know its line numbers.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	const char *start;
	const char *end;
} Span;

typedef struct {
	Span key; /* with its quotes; empty in an array */
	Span value;
} Part;

typedef struct {
	const char *at;
	const char *cause;
} SpanFault;

/* The Parts of the one object or array that the text holds. NULL, with the fault, if it is not well formed.
 */
GArray *json_spans_split(Span text, SpanFault *fault);
/* The first byte that is not white space, or the end. */
const char *json_spans_skip_space(const char *at, const char *end);
