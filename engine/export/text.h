/* Reports for people to read. */
#pragma once

#include "engine/snapshot.h"

#include <stdio.h>

/* Totals since the start, with at most `most_paths` paths to a list; 0 for all. */
void text_write_totals(const Snapshot *snapshot, unsigned most_paths, FILE *out);
/* The last interval's figures, with its few most frequent paths. */
void text_write_interval(const Snapshot *snapshot, FILE *out);
/* One line for each point of these PointLists, beginning with its spec. */
void text_write_points(const GPtrArray *lists, FILE *out);
