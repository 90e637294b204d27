/*
 * Shares the screen among the panes and draws all of it. The panes of the opening screen are side by side
 * from 110 columns, and above one another below that. There Threads needs a terminal of 22 lines, or 30 once
 * something is attached. An empty pane shrinks to a line, and a figure that does not fit is hidden, never
 * cut.
 */
#pragma once

#include "tui/core/state.h"

/* Draws on curses' standard screen, and leaves the refresh to the caller. */
void layout_draw(Console *console);
