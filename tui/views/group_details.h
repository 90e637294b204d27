/* What the Probes view says below its list about a row beneath a probe: above all, the whole of a long key.
 */
#pragma once

#include "tui/core/view.h"
#include "tui/views/probe_rows.h"

int group_details_height(const ProbeRow *row, Area area);
void group_details_draw(const Pane *pane, const ProbeRow *row, Area area);
