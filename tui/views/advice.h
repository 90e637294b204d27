/* What to do for generated code that lacks names or callers, as the details of a pane that shows stacks. */
#pragma once

#include "tui/core/view.h"

/* 0 while there is none. */
int advice_height(Pane *pane, Area area);
void advice_draw(Pane *pane, Area area);
