/* The help: every key, command and setting, as they are bound just now. */
#include "engine/system/arrays.h"
#include "tui/core/reference.h"
#include "tui/views/views.h"

#include <curses.h>

#define KEYS_WIDTH 11

typedef struct {
	const char *heading; /* a line has this, or the others, or nothing */
	char *keys;
	char *usage;
	char *help;
} HelpLine;

static int usage_width(void)
{
	return CLAMP(COLS / 4 + 1, 12, 44);
}

static void line_clear(void *data)
{
	HelpLine *line = data;
	g_free(line->keys);
	g_free(line->usage);
	g_free(line->help);
}

static void clear_state(Pane *pane)
{
	g_clear_pointer((GArray **)pane->state, g_array_unref);
}

static void add_entry(GArray *lines, const ReferenceEntry *entry)
{
	const char *keys = entry->keys;
	const char *help = entry->help;
	const char *usage = entry->usage;
	while (*keys || *usage || *help) {
		HelpLine line = {.keys = text_take_line(&keys, KEYS_WIDTH - 1),
		                 .usage = text_take_line(&usage, usage_width() - 1),
		                 .help = text_take_line(&help, MAX(COLS - 4 - KEYS_WIDTH - usage_width(), 10))};
		g_array_append_val(lines, line);
	}
}

static void update(Pane *pane, const Snapshot *before)
{
	if (before)
		return;
	clear_state(pane);
	GArray *lines = *(GArray **)pane->state = g_array_new(false, true, sizeof(HelpLine));
	g_array_set_clear_func(lines, line_clear);
	g_autoptr(GArray) entries = reference_list(pane->console);
	const char *section = NULL;
	ARRAY_FOREACH (const ReferenceEntry, entry, entries) {
		if (!filter_matches(pane->filter, entry->usage) && !filter_matches(pane->filter, entry->help) &&
		    !filter_matches(pane->filter, entry->keys) && !filter_matches(pane->filter, entry->section))
			continue;
		if (g_strcmp0(section, entry->section) != 0) {
			g_array_set_size(lines, lines->len + (section != NULL));
			g_array_append_vals(lines, &(HelpLine){.heading = section = entry->section}, 1);
		}
		add_entry(lines, entry);
	}
	pane->rows = lines->len;
}

static void draw_caption(G_GNUC_UNUSED Pane *pane, Pen *pen)
{
	pen_write(pen, STYLE_DIM, " every key runs a command that : also takes ");
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const HelpLine *line = &g_array_index(*(GArray **)pane->state, HelpLine, index);
	pen_write(&row->line, STYLE_HEADING, line->heading);
	Pen keys = pen_take(&row->line, KEYS_WIDTH);
	pen_skip(&keys, 1);
	pen_write(&keys, STYLE_KEY, line->keys);
	Pen usage = pen_take(&row->line, usage_width());
	filter_write(pane->filter, &usage, STYLE_TEXT, line->usage);
	filter_write(pane->filter, &row->line, STYLE_DIM, line->help);
}

const View help_view = {
	.name = "help",
	.title = "Help",
	.timeless = true,
	.placement = PLACEMENT_DIALOGUE,
	.bindings = "bind help Space move page-down\n",
	.hints = (const Hint[]){{"back", "back"}, {"search", "search"}, {"move page-down", "more"}, {0}},
	.state_size = sizeof(GArray *),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.draw_row = draw_row,
};
