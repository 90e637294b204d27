#include "tui/views/path_line.h"

#include "engine/system/arrays.h"
#include "tui/core/sorting.h"

/* Rows are compared in whole blocks of so many, so that scrolling seldom changes how one reads. */
#define BLOCK_ROWS 16

void path_pieces_draw(Pen *pen, const GArray *line, const Filter *filter)
{
	ARRAY_FOREACH (const Piece, piece, line)
		filter_write(filter, pen, piece->style, piece->text);
}

void path_list_draw(Pane *pane, size_t row, Pen pen, const PathList *list)
{
	size_t first = pane->top / BLOCK_ROWS * BLOCK_ROWS;
	if (!pane->row_cache) {
		size_t blocks = (pane->top + pane->list.height + BLOCK_ROWS - 1) / BLOCK_ROWS;
		size_t count = MIN(blocks * BLOCK_ROWS, pane->rows) - first;
		g_autofree ListedPath *paths = g_new(ListedPath, count);
		for (size_t i = 0; i < count; i++)
			paths[i] = list->path_at(pane, pane_row_at(pane, first + i));
		pane->row_cache = elide_paths(
			paths, count,
			&(ElisionOptions){list->detail, list->with_lines, pen_room(&pen), pane->shift, first + 1});
	}
	path_pieces_draw(&pen, pane->row_cache->pdata[pane_position_of(pane, row) - first], pane->filter);
}

void path_line_draw(Pen *pen, const Path *path, const Filter *filter, int shift)
{
	g_autoptr(GPtrArray) lines = elide_paths(&(ListedPath){.path = *path}, 1,
	                                         &(ElisionOptions){.columns = pen_room(pen), .shift = shift});
	path_pieces_draw(pen, lines->pdata[0], filter);
}
