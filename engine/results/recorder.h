/*
 * Keeps a running trace's history and totals within a memory budget. Intervals merge as they age, and when
 * paths take too much, the rarest are folded into one. For the thread that adds to the store.
 */
#pragma once

#include "engine/results/renaming.h"
#include "engine/results/totals.h"

typedef struct Recorder Recorder;

/* What the measures have read for one interval. Rows may come in any order. */
typedef struct {
	TimeRange time;
	GArray *flows;   /* rows of what happened in it */
	GArray *gauges;  /* rows of how things stand at its end; history keeps their changes */
	GArray *slowest; /* from slow_calls_new() */
} Draft;

Draft draft_new(TimeRange time);

Recorder *recorder_new(Store *store, const char *host);
void recorder_free(Recorder *recorder);

/* Takes the draft's arrays. Afterwards the store may have released any path that nothing keeps. */
void recorder_add(Recorder *recorder, Draft draft, uint64_t budget_bytes);
/* Puts in each Path's place the one that `successors` has for it. Only for an owner with no gauges or groups.
 */
void recorder_replace_paths(Recorder *recorder, Owner owner, GHashTable *successors);
/* Renames the frames of every path that it holds. */
void recorder_rename(Recorder *recorder, Renaming *renaming);
/* Drops the rows of an owner, and those of the levels beneath it. */
void recorder_forget(Recorder *recorder, Owner owner);
/* Has another recorder count what the levels' gauges gain from now on. The totals of both stay as they are.
 */
void recorder_hand_over_counts(Recorder *from, Recorder *to);
void recorder_clear(Recorder *recorder);

/* Both until the next change. The history itself never changes, and it keeps the totals' paths. */
const Totals *recorder_totals(const Recorder *recorder);
GPtrArray *recorder_history(const Recorder *recorder);
/* About what the history and the totals take. */
uint64_t recorder_bytes(const Recorder *recorder);
