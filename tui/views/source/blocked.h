/* The stacks where a function blocked, opened in the place of the Source view. */
#pragma once

#include "tui/core/view.h"

/* Follows the level with this id among a probe's. */
void blocked_view_open(Pane *parent, const Probe *probe, uint32_t level);

/* The path without the kernel's frames, which are much the same in all. It points into the other. */
Path blocked_path(const Path *path);
