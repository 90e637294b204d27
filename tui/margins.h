/*
 * The lines around the panes: the target and its totals at the top, and keys or messages at the bottom. A
 * warning stays until the next key.
 */
#pragma once

#include "tui/core/state.h"
#include "tui/screen/pen.h"

/* Takes its lines off the top of the area. */
void margins_draw_header(const Console *console, Area *area);
/* Losses and progress, over the lowest border. */
void margins_draw_remarks(const Console *console, Pen border);
/* On the last line of the area; a long message also covers some above that. */
void margins_draw_footer(const Console *console, Area area);
/* The command whose hint a footer of this width shows at that column, or NULL. */
const char *margins_command_at(const Console *console, int width, int x);
