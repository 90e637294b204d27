/* How views show that figures are estimates, because a probe was on only in slices of time. */
#pragma once

#include "engine/export/units.h"
#include "tui/core/view.h"

/* A count or a sum in the time that the pane shows, marked if it is an estimate. NULL stands for all probes.
 */
Figure estimates_mark(const Pane *pane, const Probe *probe, Figure figure);
/* How much wider a column must be for the mark: 0 if no probe needs it. */
int estimates_room(const Pane *pane);
/* For a caption: how much of the time the probe was on. NULL stands for all probes together. */
void estimates_draw_caption(const Pane *pane, Pen *pen, const Probe *probe);
