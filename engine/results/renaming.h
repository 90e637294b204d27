/* Puts frames in the place of others, wherever results hold a path. For the thread that adds to the store. */
#pragma once

#include "engine/results/history.h"

/* Stands for generated code that no perf map has named so far. */
#define UNNAMED_CODE_FRAME "[unnamed generated code]"

/* Short-lived, since it keeps no path: the store must release none meanwhile. */
typedef struct {
	Store *store;
	/* The frame's successor in that path, or the frame itself. */
	const Frame *(*rename)(const Frame *frame, const Path *path, void *data);
	void *data;
	GHashTable *successors; /* from each Path that it has met; starts out NULL */
} Renaming;

void renaming_clear(Renaming *renaming);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Renaming, renaming_clear)

/* In place, which leaves them unsorted. */
void renaming_apply_to_rows(Renaming *renaming, GArray *rows);
/* In place, in an array from slow_calls_new(). True if any has changed. */
bool renaming_apply_to_calls(Renaming *renaming, GArray *calls);
/* A new reference, which is to the same interval if nothing in it changes. */
Interval *renaming_interval(Renaming *renaming, const Interval *interval);
