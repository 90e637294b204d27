/* Shares the lines of a column among its panes. */
#pragma once

#include "tui/core/view.h"

#define TILES_MAX 5

/*
 * Gives each pane its lines, its top border included. One that gets a single line says in that border why it
 * is empty, and one that gets none is left out.
 */
void tiles_share_lines(Pane *const *panes, size_t count, Area area, int *heights);
/* The columns that the Probes view takes beside the others. */
int tiles_probes_width(const Console *console, int width);
