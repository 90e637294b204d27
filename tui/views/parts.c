#include "tui/views/parts.h"

#include "engine/export/units.h"
#include "tui/commands/keymap.h"

char *describe_place(const char *file, uint32_t line, const char *module)
{
	if (!file)
		return g_strdup(module);
	const char *slash = strrchr(file, '/');
	return g_strdup_printf(line ? "%s:%u" : "%s", slash ? slash + 1 : file, line);
}

void draw_window(const Pane *pane, Pen *pen)
{
	if (pane->console->recent_only)
		pen_format(pen, STYLE_MATCH, " last %.2g s ", (double)pane->snapshot->interval_ns / 1e9);
	else
		pen_write(pen, STYLE_DIM, " since start ");
}

void draw_share(const Row *row, size_t first_column, uint64_t count, uint64_t whole)
{
	row_write(row, first_column, STYLE_NUMBER, units_count(count).text);
	row_write(row, first_column + 1, STYLE_TEXT, units_share(count, whole).text);
	Pen bar = row_pen(row, first_column + 2);
	pen_bar(&bar, STYLE_BAR, whole ? (double)count / (double)whole : 0);
}

Style frame_style(const Frame *frame)
{
	return frame->kernel ? STYLE_KERNEL : STYLE_TEXT;
}

char *explain_idle(const Pane *pane)
{
	const Console *console = pane->console;
	if (!console->engine)
		return NULL;
	if (console->frozen)
		return g_strdup_printf("The display is frozen; %s lets it go on.",
		                       key_for(console, pane->view, "freeze"));
	if (pane->snapshot->target.state == TARGET_HELD)
		return g_strdup_printf("The command has not started; %s starts it.",
		                       key_for(console, pane->view, "run"));
	return NULL;
}

void draw_following(const Pane *pane, Pen *pen)
{
	if (pane->rows && pane->anchored)
		pen_format(pen, STYLE_MATCH, " held; %s follows ", key_for(pane->console, pane->view, "move last"));
	else if (pane->rows)
		pen_write(pen, STYLE_DIM, " following ");
}
