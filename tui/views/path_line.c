#include "tui/views/path_line.h"

#include "tui/core/finder.h"
#include "tui/views/parts.h"

typedef struct {
	char *text;
	Style style;
} Piece;

char *frame_label(const Frame *frame, bool with_line)
{
	int length = (int)name_without_parameters(frame->function);
	return g_strdup_printf(with_line && frame->line ? "%.*s:%u" : "%.*s", length, frame->function,
	                       frame->line);
}

static void piece_clear(void *piece)
{
	g_free(((Piece *)piece)->text);
}

/* Returns the columns that it takes. */
static int add_piece(GArray *pieces, char *text, Style style)
{
	if (pieces->len)
		g_array_append_vals(pieces, &(Piece){g_strdup("→"), STYLE_DIM}, 1);
	g_array_append_vals(pieces, &(Piece){text, style}, 1);
	return text_width(text) + (pieces->len > 1);
}

void path_line_draw(Pen *pen, const Path *path, const PathLine *options)
{
	const PathLine *line = options ?: &(PathLine){0};
	if (path->process) {
		filter_write(line->filter, pen, STYLE_PLACE, path->process);
		pen_skip(pen, 1);
	}
	if (path->incomplete)
		pen_write(pen, STYLE_WARNING, "[incomplete] ");

	/* Innermost first, and only as many as can come into sight. */
	g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(Piece));
	g_array_set_clear_func(pieces, piece_clear);
	int room = pen_room(pen);
	int width = line->ending ? add_piece(pieces, g_strdup(line->ending), STYLE_STRONG) : 0;
	for (uint32_t i = 0; i < path->depth && width <= room + line->shift; i++) {
		const Frame *frame = path->frames[i];
		Style style = pieces->len == 0 && !frame->kernel ? STYLE_STRONG : frame_style(frame);
		width += add_piece(pieces, frame_label(frame, line->with_lines), style);
	}

	int hidden = width - room - line->shift;
	if (hidden > 0) {
		pen_write(pen, STYLE_DIM, "…");
		hidden++;
	}
	for (guint i = pieces->len; i-- > 0;) {
		const Piece *piece = &g_array_index(pieces, Piece, i);
		filter_write(line->filter, pen, piece->style, text_skip_columns(piece->text, hidden));
		hidden -= text_width(piece->text);
	}
}
