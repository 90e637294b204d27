/* The sections of a JSON report or session. */
#pragma once

#include "engine/export/records.h"
#include "engine/results/graph.h"

/* Gives things numbers from 0, in the order in which they are first met. */
typedef struct {
	GPtrArray *items;
	GHashTable *places; /* from each to its number plus one */
} Numbering;

Numbering numbering_new(void);
void numbering_clear(Numbering *numbering);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbering, numbering_clear)
json_t *numbering_take(Numbering *numbering, const void *item);

/*
 * A few thousand frames recur in any number of stacks. A report spells each one out wherever it occurs; a
 * session numbers them, and also holds what only the console shows.
 */
typedef struct {
	JsonWriter json;
	bool is_session;
	GHashTable *spelt_frames;   /* in a report, to their JSON */
	Numbering *numbered_frames; /* in a session */
} Report;

/* An object with these members, and those of the path if there is one. */
void report_write_with_path(Report *report, json_t *members, const Path *path);
/* The members of a STACK that describe its path, frames and all. */
json_t *report_path(Report *report, const Path *path);
void report_write_stacks(Report *report, const char *key, GraphKind kind, const GArray *stacks);
/* A figure of the last interval, which only a session keeps; otherwise NULL. */
json_t *report_recent(const Report *report, int64_t figure);

/* Blocked time as report_write_stacks() writes it, but each stack with its wakers. Then the locks. */
void report_write_woken(Report *report, const GArray *blocked, const GArray *woken);

/* An EVENT with the members of its explanation, if it has one, and without its path. */
json_t *report_slow_call(Report *report, const SlowCall *call);

/* As members of the probe's object. */
void report_write_inside(Report *report, const GArray *levels);
void report_write_history(Report *report, const GPtrArray *history);
void report_write_changes(Report *report, const Snapshot *snapshot, const Snapshot *baseline);
