/* Reports for people to read. */
#pragma once

#include "engine/results/snapshot.h"

#include <stdio.h>

/* Totals since the start, with at most `most_paths` paths to a list; 0 for all. The baseline may be NULL. */
void text_write_totals(const Snapshot *snapshot, const Snapshot *baseline, unsigned most_paths, FILE *out);
/* The last interval's figures, with its few most frequent paths. */
void text_write_interval(const Snapshot *snapshot, FILE *out);
/* One line: its time since the results began, its thread and CPU, and the call. */
void text_write_event(const Snapshot *snapshot, const Event *event, FILE *out);
/* One line for each point of these PointLists, beginning with its spec. */
void text_write_points(const GPtrArray *lists, FILE *out);
