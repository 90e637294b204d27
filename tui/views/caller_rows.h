/* A tree of callers as the rows of a list, with some of its nodes folded. */
#pragma once

#include "engine/results/call_tree.h"

typedef struct {
	uint64_t key;
	const Frame *frame;
	uint64_t count;
	uint32_t depth;
	uint32_t forks;    /* between it and its root, itself included */
	uint64_t siblings; /* a bit for each of those: whether more branches follow */
	bool starts_branch;
	bool has_callers;
	bool unfolded;
} CallerNode;

/*
 * CallerNodes in the order of their rows; each is followed by its callers if it is unfolded. The tree is an
 * inverted one of frames only. `folds` maps keys (pointers to uint64_t) to whether the user unfolded that
 * node.
 */
GArray *caller_rows_list(const CallTree *tree, GHashTable *folds);
