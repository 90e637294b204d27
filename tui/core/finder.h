/* Ranks probe points against a search, quickly enough to follow typing among a hundred thousand of them. */
#pragma once

#include "symbols/point.h"

typedef struct Finder Finder;

/* A bit for each PointKind. */
typedef unsigned PointKinds;
#define KERNEL_POINTS (1U << POINT_KERNEL_FUNCTION | 1U << POINT_TRACEPOINT | 1U << POINT_SYSCALL)
#define ALL_POINTS (~0U)

Finder *finder_new(void);
void finder_free(Finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finder, finder_free)

/*
 * Indexes the PointLists that are new to it and forgets the others; NULL is none. They are borrowed, and must
 * last until the next call has returned.
 */
void finder_use(Finder *finder, const GPtrArray *lists);

/*
 * Appends the Points of those kinds that match, best first. The text is a glob, or a part or an abbreviation
 * of a name; `MODULE:` before it narrows the search, and `k:`, `t:` or `usdt:` chooses another kind.
 * `others`, which may be NULL, is searched too.
 */
void finder_search(const Finder *finder, const PointList *others, PointKinds kinds, const char *text,
                   GPtrArray *found);

/* The kind that a prefix such as `k:` asks for, or else `otherwise`. */
PointKinds finder_kinds_for(const char *text, PointKinds otherwise);

/* Where a C++ function's parameters start; the name's length if it has none. */
size_t name_without_parameters(const char *name);
