#include "tui/layout.h"

#include "tui/commands/prompt.h"
#include "tui/core/keymap.h"
#include "tui/core/sorting.h"
#include "tui/margins.h"
#include "tui/tiles.h"
#include "tui/views/strip.h"
#include "tui/views/time_axis.h"
#include "tui/views/views.h"

#include <curses.h>

#define SMALLEST_COLUMNS 40
#define SMALLEST_LINES 10
/* Below these, paths would have too little room beside the probes, or rows too little below them. */
#define SIDE_BY_SIDE_COLUMNS 110
#define TILED_LINES 14

/* A pane in a column of panes, where each one's top border is the bottom border of the one above. */
static void draw_pane(Pane *root, Area frame, bool first)
{
	Console *console = root->console;
	Pane *pane = pane_innermost(root);
	bool focused = root == console->focus;
	Style style = focused ? STYLE_FOCUS : STYLE_BORDER;
	root->frame = frame;

	Pen top = area_take_line(&frame);
	pen_write(&top, style, first ? "┌" : "├");
	pen_write_right(&top, style, first ? "┐" : "┤");
	pen_fill(&top, style, "─");
	top.end -= 2;
	g_autofree char *command = g_strconcat("view ", root->view->name, NULL);
	g_autofree char *key = keymap_key_for(console->keymap, NULL, command);
	if (key)
		pen_format(&top, focused ? STYLE_KEY : STYLE_DIM, " %s", key);
	pen_format(&top, focused ? STYLE_STRONG : STYLE_TEXT, " %s ", root->view->title);
	if (frame.height == 0) {
		g_autofree char *hint = pane->view->explain_empty(pane);
		pen_format(&top, STYLE_DIM, " %s ", hint);
		return;
	}
	if (pane->snapshot->is_range) {
		g_autofree char *range = describe_range(console->whole, history_extent(pane->snapshot->history));
		g_autofree char *spaced = g_strdup_printf(" %s ", range);
		pen_write_right(&top, STYLE_MATCH, spaced);
	}
	if (pane->filter)
		pen_format(&top, STYLE_MATCH, " /%s ", filter_text(pane->filter));
	if (sorting_is_suspended(pane))
		pen_write(&top, STYLE_WARNING, " too many rows to sort ");
	if (pane->view->draw_caption)
		pane->view->draw_caption(pane, &top);

	Area inside = {frame.x + 2, frame.y, frame.width - 4, frame.height};
	while (frame.height > 0) {
		Pen side = area_take_line(&frame);
		pen_write(&side, style, "│");
		pen_write_right(&side, style, "│");
	}
	pane_draw(pane, inside, focused);
}

static void draw_column(Pane *const *panes, size_t count, Area area)
{
	int heights[TILES_MAX];
	tiles_share_lines(panes, count, area, heights);
	for (size_t i = 0; i < count; i++) {
		if (heights[i])
			draw_pane(panes[i], (Area){area.x, area.y, area.width, heights[i]}, i == 0);
		area.y += heights[i];
	}
	Style style = panes[count - 1] == panes[0]->console->focus ? STYLE_FOCUS : STYLE_BORDER;
	Pen bottom = {.x = area.x, .y = area.y, .end = area.x + area.width};
	pen_write(&bottom, style, "└");
	pen_write_right(&bottom, style, "┘");
	pen_fill(&bottom, style, "─");
}

static void draw_panes(Console *console, Area area)
{
	Pane *shown[TILES_MAX] = {console->focus};
	size_t count = 0;
	for (guint i = 0; i < console->panes->len && count < TILES_MAX; i++)
		if (console_shows(console, console->panes->pdata[i]))
			shown[count++] = console->panes->pdata[i];

	if (count == 1 || area.height < TILED_LINES) {
		draw_column(&console->focus, 1, area);
	} else if (area.width < SIDE_BY_SIDE_COLUMNS) {
		draw_column(shown, count, area);
	} else {
		int left = tiles_probes_width(console, area.width);
		draw_column(shown, 1, (Area){area.x, area.y, left, area.height});
		draw_column(shown + 1, count - 1, (Area){area.x + left, area.y, area.width - left, area.height});
	}
}

static void draw_too_small(Area area)
{
	g_autofree char *text =
		g_strdup_printf("The terminal is too small: make it at least %dx%d. Tracing goes on.",
	                    SMALLEST_COLUMNS, SMALLEST_LINES);
	area_write_centred(area, STYLE_WARNING, text);
	curs_set(0);
}

void layout_draw(Console *console)
{
	erase();
	for (guint i = 0; i < console->panes->len; i++)
		((Pane *)console->panes->pdata[i])->frame = (Area){0};
	Area area = {0, 0, COLS, LINES};
	if (area.width < SMALLEST_COLUMNS || area.height < SMALLEST_LINES) {
		draw_too_small(area);
		return;
	}
	console_update_panes(console);
	margins_draw_header(console, &area);
	strip_draw(console, &area);
	draw_panes(console, (Area){area.x, area.y, area.width, area.height - 1});
	margins_draw_remarks(console, (Pen){.x = 2, .y = LINES - 2, .end = COLS - 2});

	bool prompting = prompt_kind(console->prompt) != PROMPT_CLOSED;
	if (prompting)
		wmove(stdscr, LINES - 1, prompt_draw(console->prompt, area));
	else
		margins_draw_footer(console, area);
	leaveok(stdscr, !prompting);
	curs_set(prompting);
}
