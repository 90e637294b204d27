/* Decides what to fetch in order to show an object: a number, the characters of a string, or nothing. */
#pragma once

#include "symbols/values/expression.h"

typedef struct {
	Value value;      /* all but its name, and whether it is shown */
	const Type *type; /* of what is shown */
	bool is_counted;  /* a string whose length is fetched by `length` */
	Fetch length;
} Reading;

/* `bits` narrows a number, or is 0. */
Reading reading_of(const ValueScope *scope, Object object, ValueFormat format, uint8_t bits);
void reading_give_up(Reading *reading, const char *why);
/* Clears a Value. */
void value_clear(void *data);
