/* Shares the screen among the panes and draws all of it. */
#pragma once

#include "tui/core/state.h"

/* Draws on curses' standard screen, and leaves the refresh to the caller. */
void layout_draw(Console *console);
