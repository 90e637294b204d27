/* A running sum of intervals. Adding to it costs little for an owner to whom nothing has happened. */
#pragma once

#include "engine/results/snapshot.h"

typedef struct {
	Interval *sum;      /* with every row but those of stacks and of groups */
	Interval *grouped;  /* with those of groups */
	Interval *recent;   /* the part that was added last */
	GHashTable *stacks; /* from an Owner to its Stacks in their fixed order; an array is never changed */
	GHashTable *groups; /* likewise, to its Groups */
} Totals;

Totals *totals_new(void);
void totals_free(Totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Totals, totals_free)

/* The paths must be kept by something else, such as a history. A Stack whose figures fall to zero goes. */
void totals_add(Totals *totals, const Interval *added, const Interval *recent);
/* In the Stacks, puts in each Path's place the one that `successors` has for it. */
void totals_replace_paths(Totals *totals, Owner owner, GHashTable *successors);
/* Drops the rows of an owner, and those of the levels beneath it. */
void totals_forget(Totals *totals, Owner owner);
