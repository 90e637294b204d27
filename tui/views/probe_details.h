/* What the Probes view says below its list about the selected point. */
#pragma once

#include "tui/core/view.h"

/* The point is NULL for the row of all attached probes, and the probe NULL if the point has none. */
int probe_details_height(const Pane *pane, const Point *point, const Probe *probe, Area area);
void probe_details_draw(const Pane *pane, const Point *point, const Probe *probe, Area area);

/* The executable's advice, if it is stripped; otherwise NULL. */
const char *stripped_advice(const Snapshot *snapshot);
