/*
 * A query's stacks merged into a tree of calls: what flame graphs and their kin draw. A node's children are
 * made when they are first asked for, so a tree costs what is looked at. One thread at a time may use it.
 */
#pragma once

#include "engine/results/query.h"

typedef struct CallTree CallTree;

typedef struct CallNode {
	const char *name;
	const Frame *frame; /* the first that was merged; NULL for the root and for steps that are no frame */
	uint64_t key;       /* the same for the same chain in every tree */
	uint64_t total;
	uint64_t self;
	uint64_t baseline_total;
	uint64_t matched; /* the part of the total in which the search finds this node or one beyond it */
	uint32_t depth;
	bool matches;
	const struct CallNode *parent;
	const struct CallNode *next_sibling; /* siblings run by name */
} CallNode;

/* It borrows the query. What only the baseline has gets a node whose total is 0. */
CallTree *call_tree_new(const Query *query);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

const CallNode *call_tree_root(const CallTree *tree);
/* NULL if it has none. */
const CallNode *call_node_first_child(const CallNode *node);
#define CHILDREN_FOREACH(child, node)                                                                        \
	for (const CallNode *child = call_node_first_child(node); child; child = child->next_sibling)
/* Makes the children of every node that many stacks pass through, so that what is left is quick to do. */
void call_tree_prepare(CallTree *tree);

/* The node's share of the whole less its share of the baseline: from -1 to 1. */
double call_node_change(const CallTree *tree, const CallNode *node);
/* The largest such change, up or down, among the nodes that have been made. */
double call_tree_largest_change(const CallTree *tree);

/* The keys from the root's child down to the node, by which it is found in another tree. */
GArray *call_node_address(const CallNode *node);
/* NULL if the address is, or if nothing but the baseline is there. */
const CallNode *call_tree_find(const CallTree *tree, const GArray *address);

/* The match that most of what the search finds under a node leads to; NULL if it finds nothing there. */
const CallNode *call_node_main_match(const CallNode *node);
/* The match after a node or before it, going round: callers come before their callees. NULL if there is none.
 */
const CallNode *call_node_next_match(const CallNode *node, bool backwards);
