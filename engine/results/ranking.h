/* A query's stacks added up by path or by function, and ranked. Both borrow the stacks' paths and frames. */
#pragma once

#include "engine/results/query.h"

typedef struct {
	uint64_t key; /* the same in every snapshot */
	Stack sum;    /* its path is the largest of those that were merged */
	const char *marker;
	uint64_t amount; /* these three are in the graph's unit */
	uint64_t path_amount;
	uint64_t baseline_amount;
	uint32_t merged;
	bool
		*varying; /* for each frame, whether the merged paths pass different lines there; NULL for one path */
} RankedPath;

typedef struct {
	GArray *paths; /* RankedPath, largest first, so that those which only the baseline has come last */
	Stack all;     /* these count what the search hides too */
	Stack complete;
	uint64_t total;
	uint64_t baseline_total;
} Ranking;

Ranking *ranking_new(const Query *query);
void ranking_free(Ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)

typedef struct {
	uint64_t key;
	const Frame *frame;
	uint64_t self;
	uint64_t total; /* with all that it calls; a recursive function counts once for each stack */
	uint64_t baseline_self;
	uint64_t baseline_total;
} RankedFunction;

/* RankedFunctions, by their own amounts. */
GArray *ranking_of_functions(const Query *query);
void ranking_sort_functions(GArray *functions, bool by_total);
