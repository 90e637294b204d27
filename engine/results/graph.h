/* The kinds of stacks that a snapshot has, and what may be asked about them. */
#pragma once

#include "engine/results/path_key.h"
#include "engine/results/snapshot.h"

typedef enum {
	GRAPH_PROFILE = PROFILE_CPU,     /* in samples */
	GRAPH_OFFCPU = PROFILE_OFFCPU,   /* in nanoseconds */
	GRAPH_LEAKS = PROFILE_LEAKS,     /* in bytes */
	GRAPH_THREADS = PROFILE_THREADS, /* in nanoseconds */
	GRAPH_WAKERS = PROFILE_WAKERS,   /* likewise */
	GRAPH_STACKS = PROFILE_KINDS,    /* in hits */
	GRAPH_HIST,                      /* the same stacks, in the value that their probe keeps a histogram of */
	GRAPH_KINDS,
} GraphKind;

typedef enum {
	WEIGHT_NONE, /* a stack's size is its count */
	WEIGHT_NS,
	WEIGHT_BYTES,
	WEIGHT_VALUE,
} Weight;

typedef enum {
	TINT_YELLOW,
	TINT_RED,
	TINT_BLUE,
	TINT_GREEN,
	TINTS,
} Tint;

typedef struct {
	const char *name;
	const char *unit;
} PprofType;

/* All that reports, exports and views need to know to show one kind of stacks. */
typedef struct {
	const char *title;
	const char *counted; /* what a stack's count is of */
	Weight weight;
	Tint tint;          /* of its flame graph */
	PprofType pprof[2]; /* the count and any weight, in the names that pprof's users know */
} GraphType;

/* Both by GraphKind. The names are those of options, commands and JSON keys, and end with NULL. */
extern const char *const graph_names[];
extern const GraphType graph_types[GRAPH_KINDS];

typedef struct {
	GraphKind kind;
	const char *spec; /* from GRAPH_STACKS on, one probe's id; NULL for all */
	bool recent_only;
	bool inverted;       /* innermost functions nearest the root */
	bool since_mark;     /* for GRAPH_LEAKS, only the blocks since the mark if there is one */
	bool by_line;        /* paths through different lines of the same functions stay apart */
	bool names_only;     /* functions of the same name are one, for a format that could not tell them apart */
	bool frames_only;    /* a tree has no nodes for processes and for "[incomplete]" */
	bool folded;         /* whoever adds the stacks up calls query_fold() first */
	const char *through; /* only the paths through the function with this frame_identity(); or NULL */
	PathSearch search;   /* a ranking keeps the paths in which it finds something; a tree marks the nodes */
} GraphRequest;

/* Its function's spec, or its name if it cannot be probed. */
const char *frame_identity(const Frame *frame);

/* A bit for each GraphKind that was measured. */
unsigned graphs_measured(const Snapshot *snapshot);
/* The same without the profiles that started by themselves. */
unsigned graphs_asked_for(const Snapshot *snapshot);
/* Those or, if there are none, the CPU profile: the graphs to choose among when the user names none. */
unsigned graphs_preferred(const Snapshot *snapshot);
/* A stack's size in the graph's unit. */
uint64_t graph_amount(GraphKind kind, const Stack *stack, bool recent_only);
/*
 * What the size of a graph's stacks would be with those that were lost. Losses are counted for the whole run,
 * so each graph bears all that can be its own.
 */
uint64_t graph_amount_with_lost(const Snapshot *snapshot, const GraphRequest *request, uint64_t amount);
