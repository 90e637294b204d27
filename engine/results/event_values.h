/*
 * An event's values in their three spellings: as `args` has them, decoded, and typed. The last two are kept
 * as details after the event's arguments, at one byte for a value where they follow from the first.
 */
#pragma once

#include "engine/results/timeline.h"

typedef enum {
	FORM_ABSENT, /* in a session from before values were typed */
	FORM_NULL,
	FORM_LITERAL, /* a number, true or false, as JSON spells it */
	FORM_TEXT,
} TypedForm;

typedef struct {
	const char *name; /* `retval` for the result */
	bool is_result;
	const char *text;
	const char *decoded; /* the same pointer as `text` if there is nothing to decode */
	TypedForm form;
	const char *typed; /* need not end in NUL */
	size_t typed_length;
} EventValue;

typedef struct {
	const Event *event;
	unsigned index;
	const char *argument;
	const char *details;
} EventValues;

EventValues event_values(const Event *event);
/* The arguments in order, and then the result if there is one. */
bool event_values_next(EventValues *values, EventValue *value);

/* To be called for each value in that same order. */
void event_details_append(GString *details, const EventValue *value);
