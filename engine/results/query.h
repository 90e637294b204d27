/* Picks the stacks that a list or a graph is made of. Rankings and call trees are both built from this. */
#pragma once

#include "engine/results/folding.h"
#include "engine/results/graph.h"

typedef struct {
	const GArray *stacks;
	const char *probe;  /* its name; NULL for a profile */
	const char *marker; /* the same, where it is one of several and is not its paths' innermost function */
	bool is_baseline;
	const GArray *unfolded; /* once `stacks` is the query's own folded copy of these; until then NULL */
} StackList;

/* It borrows the stacks. */
typedef struct {
	GraphRequest request;
	GArray *lists;  /* StackList, the baseline's last */
	size_t stacks;  /* in all of them */
	bool compares;  /* the baseline has some of them */
	Folder *folder; /* NULL until it is folded */
} Query;

/* The baseline may be NULL. Its probes count where the snapshot has their counterparts. */
Query query_of_snapshot(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request);
/* Either array may be NULL. */
Query query_of_stacks(const GArray *stacks, const GArray *baseline, const GraphRequest *request);
void query_clear(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

/* Folds its paths, which takes as long as adding them up. What the search finds stays, as does its function.
 */
void query_fold(Query *query);
/* One of its paths, with all of its frames. */
const Path *query_whole_path(const Query *query, const Path *path);

/* Whether the two were picked from the very same arrays, as after an interval in which nothing happened. */
bool query_has_same_stacks(const Query *left, const Query *right);
/* What tells its paths apart. A comparison leaves out whatever differs from run to run. */
PathDetail query_detail(const Query *query);
/* A stack as the query counts it: with its recent count and weight, if it asks for those. */
Stack query_figures(const Query *query, const StackList *list, const Stack *stack);

/* One box in a path's column of a flame graph. */
typedef struct {
	const char *name;
	const Frame *frame; /* NULL for a process, a thread, "[incomplete]" or a marker */
} Step;

/* A path's steps are its process, its thread, "[incomplete]", its frames from the outermost, and its marker.
 * Among wakers, the waker's stack follows from its innermost frame.
 */
uint32_t query_count_steps(const Query *query, const Path *path, const char *marker);
/* An inverted query counts from the other end. */
Step query_step(const Query *query, const Path *path, const char *marker, uint32_t index);
