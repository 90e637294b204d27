/* A plan while it is being made: what the files that add to it share. */
#pragma once

#include "symbols/values/reading.h"

typedef struct {
	Reading reading;
	bool optional; /* nobody asked for it, so it gives way when a limit is reached */
} Entry;

/* Until the plan is assembled, a step names a value by its index into `entries`. */
typedef struct {
	const ValueScope *scope;
	GArray *entries;
	GArray *steps;
	GString *note;
	GError **error;
} Draft;

/* Takes over the reading, and returns the entry that fetches it: one that is shown anyway, if there is one.
 */
guint draft_entry_for(Draft *draft, Reading reading, const char *name);

/* The keys of a span. */
bool draft_add_pairs(Draft *draft, const Spec *spec);
bool draft_add_condition(Draft *draft, const Spec *spec);
