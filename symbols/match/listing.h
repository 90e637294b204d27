/* The stretch of source that a function takes up. */
#pragma once

#include "symbols/module/module.h"

/* It owns all that it points to. */
typedef struct {
	char *file; /* NULL if unknown, and then so is the rest */
	uint32_t first_line;
	uint32_t last_line;
	GArray *lines;     /* uint32_t, rising: those that have code */
	char *line_prefix; /* with a line's number after it, that line's spec */
} Listing;

/* Of the function with this spec that is inlined at the address or, if none is, of the one that holds it. */
Listing listing_at(Module *module, uint64_t address, const char *spec);
void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)
