/* One call path, a frame to a row, opened in the place of the pane that listed it. */
#include "tui/views/parts.h"
#include "tui/views/views.h"

typedef struct {
	Store *store; /* its own, since the path may leave the results while it is looked at */
	const Path *path;
	char *caption;
} OpenPath;

enum {
	NUMBER,
	FUNCTION,
	WHERE,
	MODULE
};

static const Column COLUMNS[] = {
	[NUMBER] = {"#", .width = 3, .right_aligned = true},
	[FUNCTION] = {"function", .width = 16, .grow = 3},
	[WHERE] = {"where", .width = 14, .grow = 1, .limit = 40},
	[MODULE] = {"module", .width = 12, .grow = 1, .limit = 24, .drop = 1},
};

void path_view_open(Pane *parent, const Path *path, const char *caption)
{
	Pane *pane = pane_push(parent, &path_view);
	Store *store = store_new();

	*(OpenPath *)pane->state = (OpenPath){store, store_foreign_path(store, path), g_strdup(caption)};
}

static void clear_state(Pane *pane)
{
	OpenPath *open = pane->state;
	g_clear_pointer(&open->store, store_unref);
	g_free(open->caption);
}

/* NULL for the last row of an incomplete path, which says why. */
static const Frame *frame_at(const Pane *pane, size_t index)
{
	const Path *path = ((OpenPath *)pane->state)->path;
	return index < path->depth ? path->frames[index] : NULL;
}

static bool row_matches(Pane *pane, size_t index)
{
	const Frame *frame = frame_at(pane, index);
	return frame && filter_matches(pane->filter, frame->function);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	const Path *path = ((OpenPath *)pane->state)->path;
	pane->rows = path->depth + (path->incomplete != NULL);
	pane->default_row = 0;
	while (pane->default_row + 1 < pane->rows && pane->filter && !row_matches(pane, pane->default_row))
		pane->default_row++;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const OpenPath *open = pane->state;
	pen_format(pen, STYLE_STRONG, " %s ", open->caption);
	if (open->path->incomplete)
		pen_write(pen, STYLE_WARNING, " incomplete ");
	if (open->path->process)
		pen_format(pen, STYLE_PLACE, " %s ", open->path->process);
}

static char *explain_empty(G_GNUC_UNUSED Pane *pane)
{
	return g_strdup("This path has no frames.");
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Frame *frame = frame_at(pane, index);
	if (!frame) {
		pen_format(&row->line, STYLE_WARNING, "  … %s", ((OpenPath *)pane->state)->path->incomplete);
		return;
	}
	g_autofree char *number = g_strdup_printf("%zu", index);
	row_write(row, NUMBER, STYLE_DIM, number);
	Pen pen = row_pen(row, FUNCTION);
	const char *name = text_skip_columns(frame->function, pane->shift);
	const char *remark = frame->inlined ? " (inlined)" : "";
	Pen part = pen_take(&pen, MIN(text_width(name), pen_room(&pen) - text_width(remark)));
	filter_write(pane->filter, &part, frame_style(frame), name);
	pen_write(&pen, STYLE_DIM, remark);

	g_autofree char *place = describe_place(frame->file, frame->line, NULL);
	pen = row_pen(row, WHERE);
	pen_write_tail(&pen, STYLE_PLACE, place);
	row_write(row, MODULE, STYLE_DIM, frame->module);
}

static int details_height(Pane *pane, Area area)
{
	return area.height >= 14 || (size_t)area.height > pane->rows + 3 ? 2 : 0;
}

static void draw_details(Pane *pane, Area area)
{
	const Frame *frame = frame_at(pane, pane->selected);
	if (!frame) {
		area_write(&area, STYLE_WARNING, ((OpenPath *)pane->state)->path->incomplete);
		return;
	}
	Pen pen = area_take_line(&area);
	pen_write(&pen, STYLE_TEXT, frame->function);
	g_autofree char *place = frame->file ? g_strdup_printf("%s:%u", frame->file, frame->line) : NULL;
	pen = area_take_line(&area);
	pen_write_tail(&pen, STYLE_PLACE, place ?: frame->module);
}

static const char *row_spec(Pane *pane, size_t index)
{
	return frame_at(pane, index) ? frame_at(pane, index)->spec : NULL;
}

const View path_view = {
	.name = "path",
	.title = "Path",
	.timeless = true,
	.placement = PLACEMENT_INSIDE,
	.hints =
		(const Hint[]){{"back", "back"}, {"toggle", "attach"}, {"search", "search"}, {"zoom", "zoom"}, {0}},
	.state_size = sizeof(OpenPath),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_spec = row_spec,
	.row_matches = row_matches,
};
