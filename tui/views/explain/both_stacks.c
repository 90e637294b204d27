#include "tui/views/explain/both_stacks.h"

#include "engine/results/waits.h"
#include "tui/views/frame_label.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

enum {
	WAITER,
	WAKER,
	SIDES
};

typedef struct {
	Store *store; /* its own, since the path may leave the results while it is looked at */
	const Path *wait;
	char *caption;
	char *titles[SIDES];
	int side; /* that Enter and Space go by */
} BothStacks;

static const Path *side_of(const Path *wait, int side)
{
	return side == WAITER ? wait : wait->waker;
}

static char *title_of(const Path *wait, int side)
{
	const Path *waker = wait->waker;

	if (side == WAITER)
		return g_strconcat(wait->thread ?: "it", " waits", wait->lock ? " on " : NULL, wait->lock, NULL);
	if (!waker)
		return g_strdup("waker unknown");
	if (!waker_is_thread(waker))
		return g_strdup(g_str_equal(waker->thread, WAKER_TIMER) ? "woken by a timer"
		                                                        : "woken by an interrupt");
	return waker->tid ? g_strdup_printf("woken by %s (%u)", waker->thread, waker->tid)
	                  : g_strconcat("woken by ", waker->thread, NULL);
}

/* The row after the last frame says why a path ends there, if it is incomplete. */
static void draw_frame(Pen pen, const Path *path, size_t index, const Filter *filter)
{
	if (!path && index == 0)
		pen_write(&pen, STYLE_WARNING, "The kernel did not report it.");
	if (path && path->incomplete && index == path->depth)
		pen_format(&pen, STYLE_WARNING, "… %s", path->incomplete);
	if (!path || index >= path->depth)
		return;

	const Frame *frame = path->frames[index];
	g_autofree char *label = frame_label(frame, false);
	g_autofree char *place = describe_place(frame->file, frame->line, NULL);

	filter_write(filter, &pen, frame_is_landmark(frame) ? STYLE_STRONG : frame_style(frame), label);
	if (place && text_width(place) + 2 <= pen_room(&pen))
		pen_format(&pen, STYLE_PLACE, "  %s", place);
}

/* The frame before the program's own says what that has called. */
static uint32_t first_worth_showing(const Path *path)
{
	const Frame *landmark = path ? path_landmark(path) : NULL;
	uint32_t first = 0;

	while (landmark && path->frames[first] != landmark)
		first++;
	return first - MIN(first, 1);
}

void both_stacks_draw(Area area, const Path *wait)
{
	int half = area.width / 2;

	for (int side = 0; side < SIDES; side++) {
		Area column = {area.x + side * half, area.y, half - 1, area.height};
		g_autofree char *title = title_of(wait, side);
		Pen heading = area_take_line(&column);

		pen_write(&heading, STYLE_HEADING, title);
		for (size_t i = first_worth_showing(side_of(wait, side)); column.height > 0; i++)
			draw_frame(area_take_line(&column), side_of(wait, side), i, NULL);
	}
}

void both_stacks_view_open(Pane *parent, const Path *wait, const char *caption)
{
	Store *store = store_new();

	*(BothStacks *)pane_push(parent, &both_stacks_view)->state =
		(BothStacks){store,
	                 store_foreign_path(store, wait),
	                 g_strdup(caption),
	                 {title_of(wait, WAITER), title_of(wait, WAKER)},
	                 WAITER};
}

static void clear_state(Pane *pane)
{
	BothStacks *both = pane->state;

	g_clear_pointer(&both->store, store_unref);
	g_free(both->caption);
	g_free(both->titles[WAITER]);
	g_free(both->titles[WAKER]);
}

static const Frame *frame_at(const Pane *pane, int side, size_t index)
{
	const Path *path = side_of(((BothStacks *)pane->state)->wait, side);

	return path && index < path->depth ? path->frames[index] : NULL;
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	const Path *wait = ((BothStacks *)pane->state)->wait;

	pane->rows = 1;
	for (int side = 0; side < SIDES; side++)
		if (side_of(wait, side))
			pane->rows =
				MAX(pane->rows, side_of(wait, side)->depth + (side_of(wait, side)->incomplete != NULL));
	pane->default_row = MIN(first_worth_showing(wait) + 1, pane->rows - 1);
}

static void draw_caption(Pane *pane, Pen *pen)
{
	pen_format(pen, STYLE_STRONG, " %s ", ((BothStacks *)pane->state)->caption);
}

static void set_columns(Pane *pane, Table *table)
{
	const BothStacks *both = pane->state;
	Column columns[SIDES] = {{both->titles[WAITER], .width = 16, .grow = 1},
	                         {both->titles[WAKER], .width = 16, .grow = 1}};

	table_set(table, columns, SIDES);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const BothStacks *both = pane->state;

	for (int side = 0; side < SIDES; side++) {
		Pen pen = row_pen(row, side);

		pen_write(&pen, STYLE_KEY, side == both->side && index == pane->selected ? "▸" : " ");
		draw_frame(pen, side_of(both->wait, side), index, pane->filter);
	}
}

static bool row_matches(Pane *pane, size_t index)
{
	for (int side = 0; side < SIDES; side++)
		if (frame_at(pane, side, index) &&
		    filter_matches(pane->filter, frame_at(pane, side, index)->function))
			return true;
	return false;
}

static const char *row_spec(Pane *pane, size_t index)
{
	const Frame *frame = frame_at(pane, ((BothStacks *)pane->state)->side, index);

	return frame ? frame->spec : NULL;
}

static bool move(Pane *pane, Motion motion)
{
	if (motion == MOTION_LEFT || motion == MOTION_RIGHT)
		((BothStacks *)pane->state)->side = motion == MOTION_LEFT ? WAITER : WAKER;
	return motion == MOTION_LEFT || motion == MOTION_RIGHT;
}

const View both_stacks_view = {
	.name = "both-stacks",
	.title = "Wait",
	.timeless = true,
	.placement = PLACEMENT_INSIDE,
	.hints = (const Hint[]){{"back", "back"},
                            {"move right", "waker"},
                            {"open", "source"},
                            {"toggle", "attach"},
                            {"search", "search"},
                            {0}},
	.state_size = sizeof(BothStacks),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.row_spec = row_spec,
	.row_matches = row_matches,
	.move = move,
};
