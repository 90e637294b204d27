/* The sections of a JSON report or session. */
#pragma once

#include "engine/export/records.h"
#include "engine/results/graph.h"

/*
 * A few thousand frames recur in any number of stacks. A report spells each one out wherever it occurs; a
 * session numbers them, and also holds what only the console shows.
 */
typedef struct {
	JsonWriter json;
	bool is_session;
	GHashTable *frames; /* to their JSON, or in a session to their number plus one */
	GPtrArray *numbered_frames;
} Report;

/* An object with these members, and those of the path if there is one. */
void report_write_with_path(Report *report, json_t *members, const Path *path);
void report_write_stacks(Report *report, const char *key, GraphKind kind, const GArray *stacks);
/* A figure of the last interval, which only a session keeps; otherwise NULL. */
json_t *report_recent(const Report *report, int64_t figure);

/* As members of the probe's object. */
void report_write_inside(Report *report, const GArray *levels);
void report_write_changes(Report *report, const Snapshot *snapshot, const Snapshot *baseline);
