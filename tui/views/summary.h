/*
 * What a view has worked out from a snapshot's stacks. It is kept for as long as the stacks are the same
 * arrays, and it is made in the background when they are many, so that no key waits for it.
 */
#pragma once

#include "engine/results/query.h"
#include "tui/core/view.h"

typedef struct Summary Summary;

typedef struct {
	/* Sets the result. It may run on another thread, and touch nothing but the summary. */
	void (*compute)(Summary *summary);
	GDestroyNotify free_result;
	bool searches_files; /* the pane's search looks at the frames' files too */
	bool ignores_search;
	bool folds; /* while the user wants paths folded */
} SummaryKind;

struct Summary {
	const SummaryKind *kind;
	Query query;
	Snapshot *snapshot; /* these keep what the query and the result point to */
	Snapshot *baseline;
	Filter *filter;
	char *spec;
	char *through;
	uint64_t time_changes; /* the console's */
	const GroupKey *group; /* that is selected; only ever compared */
	int columns;           /* the pane's */
	bool is_pending;       /* it has no stacks, and stands in for one that is being made */

	uint64_t total; /* in the graph's unit */
	uint64_t complete;
	uint64_t with_lost;
	uint64_t baseline_total;
	void *result;
};

/*
 * Brings *summary, which starts as NULL, in line with the pane and the request. True if it is now another.
 * While a new one is being made the old one stays, unless that is about something else.
 */
bool summary_update(Summary **summary, Pane *pane, const SummaryKind *kind, const GraphRequest *request,
                    Snapshot *baseline);
void summary_free(Summary *summary);

/* False while it still answers an earlier search than the pane's. */
bool summary_has_search(const Summary *summary, const Pane *pane);
/* One of its paths as it is to be shown: in a comparison, that stands for every process. */
Path summary_path(const Summary *summary, const Path *path);
/* For a caption: whether its paths are folded, and the share of its stacks that is complete. */
void summary_draw_completeness(const Summary *summary, Pen *pen);
/* What an empty pane says while the summary is pending; otherwise NULL. The caller frees it. */
char *summary_explain_wait(const Summary *summary);
