/* Ranks probe points against a search, quickly enough to follow typing among a hundred thousand of them. */
#pragma once

#include "symbols/point.h"

typedef struct Finder Finder;

Finder *finder_new(void);
void finder_free(Finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finder, finder_free)

/*
 * Indexes the PointLists that are new to it and forgets the others; NULL is none. They are borrowed, and must
 * last until the next call has returned.
 */
void finder_use(Finder *finder, const GPtrArray *lists);

/*
 * Appends the Points that match, best first. A query is a glob, or letters that a name has in that order;
 * `MODULE:`, `k:`, `t:` or `usdt:` before it narrows the search. `others`, which may be NULL, is searched
 * too.
 */
void finder_search(const Finder *finder, const PointList *others, const char *text, GPtrArray *found);

/* Where a C++ function's parameters start; the name's length if it has none. */
size_t name_without_parameters(const char *name);
