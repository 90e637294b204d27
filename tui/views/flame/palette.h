/* The colours of a flame graph's frames. A function's depends on its name alone, so it never changes. */
#pragma once

#include "engine/results/call_tree.h"
#include "tui/screen/theme.h"

Look palette_frame(GraphKind kind, const CallNode *node);
/* Red for a share that has grown and blue for one that has shrunk; `change` is from -1 to 1. */
Look palette_change(double change);
/* For the callers of a zoomed frame, and for what a search did not match. */
Look palette_faded(void);
Look palette_match(void);
Look palette_selected(void);
