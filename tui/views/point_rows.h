/* The rows of the Probes view: the probes first, then the rest of the catalogue; or else a search's matches.
 */
#pragma once

#include "engine/results/snapshot.h"
#include "tui/core/finder.h"

typedef struct PointRows PointRows;

PointRows *point_rows_new(void);
void point_rows_free(PointRows *rows);

/*
 * The former snapshot must last until this returns, and this one until the next call. Without `gather`, a
 * point that has just become a probe keeps its place, so that the list does not move under the cursor.
 */
void point_rows_update(PointRows *rows, const Snapshot *snapshot, PointKinds kinds, const char *query,
                       bool gather);

size_t point_rows_count(const PointRows *rows);
/* How many of the first rows are probes, or the row for all of them. */
size_t point_rows_leading(const PointRows *rows);
/* How many points of those kinds there are, whether they match or not. */
size_t point_rows_total(const PointRows *rows);
/* NULL for the row that stands for all attached probes, which comes first when there are several. */
const Point *point_rows_at(const PointRows *rows, size_t index);
const Point *point_rows_point(const PointRows *rows, const Probe *probe);
/* The first of its probes; NULL if the point has none. */
const Probe *point_rows_probe(const PointRows *rows, const Point *point);
