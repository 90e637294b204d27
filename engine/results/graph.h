/* A snapshot's stacks merged by function into a tree of calls: what flame graphs and their kin draw. */
#pragma once

#include "engine/results/snapshot.h"

typedef enum {
	GRAPH_PROFILE = PROFILE_CPU,   /* in samples */
	GRAPH_OFFCPU = PROFILE_OFFCPU, /* in nanoseconds */
	GRAPH_LEAKS = PROFILE_LEAKS,   /* in bytes */
	GRAPH_STACKS,                  /* in hits */
	GRAPH_KINDS,
} GraphKind;

/* By GraphKind, NULL-terminated. */
extern const char *const graph_names[];

typedef struct {
	GraphKind kind;
	const char *spec; /* for GRAPH_STACKS, one probe's; NULL for all */
	bool recent_only;
	bool inverted; /* innermost functions nearest the root */
} GraphRequest;

typedef struct CallNode {
	const char *name;
	const Frame
		*frame;   /* the first that was merged; NULL for the root, a process, a marker, "[incomplete]" */
	uint64_t key; /* the same for the same chain of names in every tree */
	uint64_t total;
	uint64_t self;
	uint64_t baseline_total;
	uint64_t baseline_self;
	uint32_t depth;
	struct CallNode *parent;
	struct CallNode *first_child; /* siblings run by name */
	struct CallNode *next_sibling;
} CallNode;

typedef struct {
	CallNode *root;
	GPtrArray *nodes; /* the root and every other, each after its parent */
	uint32_t depth;   /* of the deepest */
} CallTree;

/* It borrows the snapshots' text. The baseline may be NULL; what only it has gets a node whose total is 0. */
CallTree *call_tree_new(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* The node's share of the whole less its share of the baseline: from -1 to 1. */
double call_node_change(const CallTree *tree, const CallNode *node);

/* A bit for each GraphKind that was measured. */
unsigned graphs_measured(const Snapshot *snapshot);
/* A stack's size in the graph's unit. */
uint64_t graph_amount(GraphKind kind, const Stack *stack, bool recent_only);
/*
 * What the size of a graph's stacks would be with those that were lost. Losses are counted for the whole run,
 * so each graph bears all that can be its own.
 */
uint64_t graph_amount_with_lost(const Snapshot *snapshot, const GraphRequest *request, uint64_t amount);
/* The same for paths through functions of the same names, whatever their lines and their store. */
uint64_t path_chain_key(const Path *path);
