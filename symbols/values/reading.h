/* Decides what to fetch in order to show an object: a number, the characters of a string, or nothing. */
#pragma once

#include "symbols/values/expression.h"

typedef struct {
	Value value;      /* all but its name, and whether it is shown */
	const Type *type; /* of what is shown */
	bool is_counted;  /* a string whose length is fetched by `length` */
	Fetch length;
	bool is_of_result;     /* so that it is located as at the return */
	const char *undecoded; /* why it would be unreadable, if it were not decoded; or NULL */
} Reading;

/* `bits` narrows a number, or is 0. For FORMAT_BYTES it is how many to read. */
Reading reading_of(const ValueScope *scope, Object object, ValueFormat format, uint16_t bits);
/* The same, but a small struct is read too. One that takes a string's room is read only if `is_asked_for`. */
Reading reading_to_show(const ValueScope *scope, Object object, ValueFormat format, uint16_t bits,
                        bool is_asked_for);
/* Turns a reading at one end of a span, whose scope is `own`, into one of the whole span. */
void reading_place_in_span(Reading *reading, const ValueScope *own, bool is_of_end);
void reading_give_up(Reading *reading, const char *why);
/* Clears a Value. */
void value_clear(void *data);
