/* What style.c and style_members.c share. */
#pragma once

#include "symbols/values/style.h"

typedef enum {
	SHOW_DECIMAL,
	SHOW_HEX,
	SHOW_CHARACTER,
	SHOW_BOOLEAN,
	SHOW_FLOAT,
} Showing;

struct ValueStyle {
	Showing showing;
	GHashTable *names; /* of an enum's values, by their low `mask` bits; or NULL */
	uint64_t mask;
	Speller *speller;
	bool is_address;
	Meaning meaning;
	bool is_asked_for;
	const char *undecoded;
	GArray *members; /* for MEANING_STRUCT */
};

/* The fetch gives its width and its sign. */
void style_append_number(const ValueStyle *style, const Fetch *fetch, uint64_t number, GString *out);
/* From all of the struct's bytes. */
void style_append_members(const ValueStyle *style, const char *bytes, GString *out);
