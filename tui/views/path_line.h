/* Call paths on one line each, from the outermost function to the innermost. */
#pragma once

#include "tui/core/view.h"
#include "tui/views/elision.h"
#include "tui/views/frame_label.h"

/* How a view lists paths, one in each of its pane's rows. */
typedef struct {
	ListedPath (*path_at)(const Pane *pane, size_t row);
	PathDetail detail; /* what tells its rows apart */
	bool with_lines;
} PathList;

/* For draw_row(): a row's path, so that it looks like none of the rows around it. */
void path_list_draw(Pane *pane, size_t row, Pen pen, const PathList *list);
/* A path on its own. What does not fit is left out from the outer end. The filter may be NULL. */
void path_line_draw(Pen *pen, const Path *path, const Filter *filter, int shift);
/* Draws one of the lines that elide_paths() gives. */
void path_pieces_draw(Pen *pen, const GArray *line, const Filter *filter);
