/* The columns of the Probes view, and the order that each puts its points in. */
#pragma once

#include "tui/views/cpu_shares.h"

typedef enum {
	COLUMN_MARK,
	COLUMN_NAME,
	COLUMN_MEASURES,
	COLUMN_HITS,
	COLUMN_RATE,
	COLUMN_RATE_CHANGE,
	COLUMN_TIME,
	COLUMN_P99,
	COLUMN_SUM,
	COLUMN_COST,
	COLUMN_CPU,
	COLUMN_SELF,
	COLUMN_BAR,
	COLUMN_WHERE,
} ProbeColumn;

/* Whether the pane is sorted by something that every point has, rather than by a figure. */
bool point_order_is_by_text(const Pane *pane);
/* Sorts Points by that text. */
void point_order_by_text(const Pane *pane, GPtrArray *points);
/* Its figure in a column; NAN if it has none. The probe and the share may be NULL. */
double point_order_figure(const Pane *pane, ProbeColumn column, const Probe *probe, const CpuShare *share);
