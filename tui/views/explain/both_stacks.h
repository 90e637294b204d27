/* A wait's stack beside that of its waker. */
#pragma once

#include "engine/results/store.h"
#include "tui/screen/pen.h"

/* As much as fits, from each one's innermost frame outside the kernel. */
void both_stacks_draw(Area area, const Path *wait);
