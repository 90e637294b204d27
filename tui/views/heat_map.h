/* A probe's durations over time: a row for each span of durations, shaded by how often calls took that long.
 */
#pragma once

#include "tui/core/view.h"

/* It covers the whole history, with the chosen range marked. */
void heat_map_draw(const Console *console, const Probe *probe, Area area);
