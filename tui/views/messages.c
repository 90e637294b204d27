/* Everything that the console has said, including what libraries tried to print. */
#include "engine/system/arrays.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

#include <curses.h>
#include <inttypes.h>

#define TIME_WIDTH 10

typedef struct {
	gint64 time; /* 0 on the further lines of a message */
	NoticeLevel level;
	char *text;
} MessageLine;

static void line_clear(void *line)
{
	g_free(((MessageLine *)line)->text);
}

static void clear_state(Pane *pane)
{
	g_clear_pointer((GArray **)pane->state, g_array_unref);
}

static void update(Pane *pane, const Snapshot *before)
{
	if (before)
		return;
	clear_state(pane);
	GArray *lines = *(GArray **)pane->state = g_array_new(false, false, sizeof(MessageLine));
	g_array_set_clear_func(lines, line_clear);
	ARRAY_FOREACH (const Message, message, pane->console->messages) {
		const char *text = filter_matches(pane->filter, message->text) ? message->text : "";
		for (gint64 time = message->time; *text; time = 0) {
			MessageLine line = {time, message->level, text_take_line(&text, COLS - 4 - TIME_WIDTH)};
			g_array_append_val(lines, line);
		}
	}
	pane->rows = lines->len;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	if (pane->console->messages_dropped)
		pen_format(pen, STYLE_WARNING, " %" PRIu64 " older ones dropped ", pane->console->messages_dropped);
}

static char *explain_empty(Pane *pane)
{
	return pane->filter ? NULL : g_strdup("Warnings and errors are kept here. There have been none.");
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const MessageLine *line = &g_array_index(*(GArray **)pane->state, MessageLine, index);
	Pen clock = pen_take(&row->line, TIME_WIDTH);
	if (line->time) {
		g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(line->time);
		g_autofree char *text = g_date_time_format(time, "%T");
		pen_write(&clock, STYLE_DIM, text);
	}
	filter_write(pane->filter, &row->line, notice_style(line->level), line->text);
}

const View messages_view = {
	.name = "messages",
	.title = "Messages",
	.timeless = true,
	.placement = PLACEMENT_DIALOGUE,
	.follows = true,
	.bindings = "bind M view messages\n",
	.hints = (const Hint[]){{"back", "back"}, {"search", "search"}, {0}},
	.state_size = sizeof(GArray *),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.draw_row = draw_row,
};
