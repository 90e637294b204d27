/* The stacks where a function blocked, opened in the place of the Source view. */
#pragma once

#include "tui/views/path_line.h"

/* Follows the level with this id among a probe's. */
void blocked_view_open(Pane *parent, const Probe *probe, uint32_t level);

/* With its focus on the innermost frame outside the kernel. */
ListedPath blocked_path(const Path *path);
