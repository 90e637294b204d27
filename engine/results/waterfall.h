/* An explained call's slices as the rows of a tree, in which those that are alike share a row. */
#pragma once

#include "engine/results/history.h"

typedef struct {
	GPtrArray *slices; /* by start */
	uint64_t count;
	uint64_t sum_ns;
	uint64_t key; /* the same however the tree is folded */
	uint32_t depth;
	bool has_children;
	bool is_unfolded;
	bool leads_to_origin; /* of the error, or is that */
} WaterfallRow;

/*
 * An array of WaterfallRow, which releases theirs. A row starts unfolded if it is long, or leads to the
 * error's origin. `flipped`, which may be NULL, is the set of the keys of those that the user wants the other
 * way.
 */
GArray *waterfall_rows(const SlowCall *call, GHashTable *flipped);
/* The same with a row for each slice that is wanted, and none for those above it. */
GArray *waterfall_search(const SlowCall *call, bool (*is_wanted)(const WaterfallRow *row, const void *data),
                         const void *data);
