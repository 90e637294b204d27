/* What a history takes in memory, and which of its paths and groups to give up when that is too much. */
#pragma once

#include "engine/results/history.h"

typedef struct {
	uint64_t row_bytes;
	uint64_t path_bytes; /* with those of groups' keys */
	GHashTable *uses;    /* from each path or key to how many rows and slow calls refer to it */
} Footprint;

/* `sign` is 1 for an interval that joins the history, and -1 for one that leaves it. */
void footprint_add(Footprint *footprint, const Interval *interval, int sign);

/*
 * The set of the paths and groups' keys with the smallest share of their owners' totals, the longest unseen
 * first among equals, that together take `wanted_bytes`. Spared are the gauges' paths and those of the newest
 * intervals: always the last one, and as many more as fit in `newest_bytes`.
 */
GHashTable *rare_paths_choose(const GPtrArray *history, const Interval *gauges, uint64_t newest_bytes,
                              uint64_t wanted_bytes);
