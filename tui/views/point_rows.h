/*
 * The points of the Probes view: the probes first, then the functions with CPU samples, then the rest of the
 * catalogue; or else a search's matches. The catalogue has the executable before its libraries. Rows keep
 * their order for five seconds after the user moves among them, and the selection stays on its function when
 * they are ranked again.
 */
#pragma once

#include "tui/views/point_front.h"

typedef struct PointRows PointRows;

PointRows *point_rows_new(void);
void point_rows_free(PointRows *rows);

typedef struct {
	PointKinds kinds;
	bool gathers;     /* otherwise a point that has just become a probe keeps its place */
	bool holds;       /* the rows keep their order, whatever their figures */
	bool unfolded;    /* probes without hits are listed */
	const char *kept; /* the spec of one that is listed in any case; or NULL */
} PointListing;

/* The pane's former snapshot must last until this returns, and its present one until the next call. */
void point_rows_update(PointRows *rows, Pane *pane, PointListing listing);

const CpuShares *point_rows_shares(const PointRows *rows);
/* How many probes IDLE_PROBES stands for. */
size_t point_rows_idle(const PointRows *rows);
size_t point_rows_matches(const PointRows *rows);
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
