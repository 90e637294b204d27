/* The Output view: what a launched command has printed. */
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

#include <inttypes.h>

typedef struct {
	guint *lines; /* that the filter matches */
} OutputRows;

static void clear_state(Pane *pane)
{
	g_free(((OutputRows *)pane->state)->lines);
}

static void update(Pane *pane, const Snapshot *before)
{
	OutputRows *rows = pane->state;
	const GPtrArray *output = pane->snapshot->output;
	if (before && before->output == output)
		return;
	rows->lines = g_renew(guint, rows->lines, output ? output->len : 0);
	pane->rows = 0;
	for (guint i = 0; output && i < output->len; i++)
		if (filter_matches(pane->filter, output->pdata[i]))
			rows->lines[pane->rows++] = i;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	if (pane->rows)
		pen_format(pen, STYLE_DIM, " %zu line%s ", pane->rows, pane->rows == 1 ? "" : "s");
	if (pane->snapshot->output_dropped)
		pen_format(pen, STYLE_WARNING, " %" PRIu64 " older ones dropped ", pane->snapshot->output_dropped);
	draw_following(pane, pen);
}

static char *explain_empty(Pane *pane)
{
	if (pane->filter)
		return NULL;
	if (pane->snapshot->target.kind != TARGET_COMMAND)
		return g_strdup("The output of a command that probetop launches appears here.\n"
		                "Start one with :target -- COMMAND");
	return explain_idle(pane) ?: g_strdup("The command has printed nothing.");
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const char *line = pane->snapshot->output->pdata[((OutputRows *)pane->state)->lines[index]];
	filter_write(pane->filter, &row->line, STYLE_TEXT, text_skip_columns(line, pane->shift));
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return pane->snapshot->output_dropped + ((OutputRows *)pane->state)->lines[index];
}

const View output_view = {
	.name = "output",
	.title = "Output",
	.timeless = true,
	.follows = true,
	.bindings = "bind 8 view output\n",
	.hints =
		(const Hint[]){{"back", "back"}, {"run", "run"}, {"search", "search"}, {"move last", "follow"}, {0}},
	.state_size = sizeof(OutputRows),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.draw_row = draw_row,
	.row_key = row_key,
};
