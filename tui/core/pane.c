#include "tui/core/view.h"

#include "tui/core/narrowing.h"
#include "tui/core/sorting.h"

#define SHIFT_STEP 16
#define SHIFT_MAX 4096
#define IN_USE_US ((gint64)5 * G_USEC_PER_SEC)

static Snapshot *snapshot_for(const Pane *pane)
{
	if (pane->view->group_use != SHOWS_WHOLE_PROBE)
		return narrowing_snapshot(pane->console, pane->view->group_use == SHOWS_GROUP_EVENTS);
	return pane->view->timeless ? pane->console->whole : pane->console->shown;
}

Pane *pane_new(Console *console, const View *view)
{
	Pane *pane = g_new0(Pane, 1);
	pane->view = view;
	pane->console = console;
	pane->state = g_malloc0(view->state_size);
	pane->snapshot = snapshot_ref(snapshot_for(pane));
	pane->stale = true;
	return pane;
}

void pane_free(Pane *pane)
{
	if (!pane)
		return;
	pane_free(pane->child);
	if (pane->view->clear_state)
		pane->view->clear_state(pane);
	g_clear_pointer(&pane->awaited, pane->release_awaited);
	g_free(pane->state);
	g_free(pane->order);
	filter_free(pane->filter);
	snapshot_unref(pane->snapshot);
	g_free(pane);
}

Pane *pane_push(Pane *parent, const View *view)
{
	pane_free(parent->child);
	parent->child = pane_new(parent->console, view);
	return parent->child;
}

Pane *pane_innermost(Pane *pane)
{
	while (pane->child)
		pane = pane->child;
	return pane;
}

void pane_changed(Pane *pane)
{
	pane->stale = true;
}

void pane_restart(Pane *pane)
{
	pane->stale = true;
	pane->anchored = false;
	pane->top = 0;
}

static size_t last_row(const Pane *pane)
{
	return pane->rows ? pane->rows - 1 : 0;
}

/* Looks outwards from where the row was, because it has seldom gone far. */
static void find_again(Pane *pane, uint64_t key, size_t was)
{
	size_t from = MIN(pane->selected, last_row(pane));
	for (size_t distance = 0; distance < pane->rows; distance++) {
		if (distance <= from && pane->view->row_key(pane, from - distance) == key)
			pane->selected = from - distance;
		else if (from + distance < pane->rows && pane->view->row_key(pane, from + distance) == key)
			pane->selected = from + distance;
		else
			continue;
		size_t now = pane_position_of(pane, pane->selected);
		if (pane->top > 0)
			pane->top = pane->top + now > was ? pane->top + now - was : 0;
		return;
	}
}

void pane_update(Pane *pane)
{
	Console *console = pane->console;
	bool only_snapshot = !pane->stale && pane->revision == console->revision;
	if (only_snapshot && pane->snapshot == snapshot_for(pane))
		return;
	bool keyed = pane->anchored && pane->view->row_key && pane->selected < pane->rows;
	uint64_t key = keyed ? pane->view->row_key(pane, pane->selected) : 0;
	size_t position = pane_position_of(pane, pane->selected);

	g_autoptr(Snapshot) before = pane->snapshot;
	pane->snapshot = snapshot_ref(snapshot_for(pane));
	pane->stale = pane->placed = false;
	pane->has_been_updated = true;
	pane->revision = console->revision;
	pane->view->update(pane, only_snapshot ? before : NULL);
	sorting_apply(pane);

	if (!pane->anchored && pane->order && !pane->keeps_default)
		pane->selected = pane_row_at(pane, 0);
	else if (!pane->anchored)
		pane->selected = pane->view->follows ? last_row(pane) : pane->default_row;
	else if (keyed && !pane->placed)
		find_again(pane, key, position);
	pane->selected = MIN(pane->selected, last_row(pane));
}

static void keep_selection_in_sight(Pane *pane)
{
	size_t height = MAX(pane->list.height, 1);
	size_t position = pane_position_of(pane, pane->selected);
	if (position >= pane->top + height)
		pane->top = position - height + 1;
	pane->top = MIN(pane->top, position);
	pane->top = MIN(pane->top, pane->rows > height ? pane->rows - height : 0);
}

static void draw_scrollbar(const Pane *pane, bool focused)
{
	size_t height = pane->list.height;
	if (pane->rows <= height)
		return;
	size_t length = MAX(height * height / pane->rows, 1);
	size_t start = pane->top * (height - length) / (pane->rows - height);
	int x = pane->list.x + pane->list.width + 1;
	for (size_t i = start; i < start + length; i++)
		pen_write(&(Pen){.x = x, .y = pane->list.y + (int)i, .end = x + 1}, focused ? STYLE_FOCUS : STYLE_DIM,
		          "┃");
}

static void draw_rows(Pane *pane, Area area, bool focused)
{
	Table table = pane_table(pane, area.width);
	if (table.count && table.columns[table.count - 1].title && area.height > 1)
		table_draw_heading(&table, area_take_line(&area));
	pane->list = area;
	keep_selection_in_sight(pane);
	for (size_t position = pane->top; position < pane->rows && area.height > 0; position++) {
		size_t index = pane_row_at(pane, position);
		TableRow row = {&table, area_take_line(&area)};
		if (index == pane->selected &&
		    (focused || pane->anchored || pane == pane->console->panes->pdata[0])) {
			row.line.backdrop = focused ? STYLE_SELECTED : STYLE_SELECTED_INACTIVE;
			pen_fill(&(Pen){row.line.x - 1, row.line.y, row.line.end + 1, row.line.backdrop}, STYLE_TEXT,
			         " ");
		}
		pane->view->draw_row(pane, index, &row);
	}
	g_clear_pointer(&pane->row_cache, g_ptr_array_unref);
	draw_scrollbar(pane, focused);
}

/* Takes the details' lines, and one for the rule above them, off the bottom of the area. */
static void draw_details(Pane *pane, Area *area, bool focused)
{
	int height = pane->view->details_height ? pane->view->details_height(pane, *area) : 0;
	height = MIN(height, area->height - 3);
	if (height <= 0)
		return;
	area->height -= height + 1;
	Style border = focused ? STYLE_FOCUS : STYLE_BORDER;
	Pen rule = {.x = area->x - 2, .y = area->y + area->height, .end = area->x + area->width + 2};
	pen_write(&rule, border, "│");
	pen_write_right(&rule, border, "│");
	pen_fill(&rule, STYLE_BORDER, "─");
	pane->view->draw_details(pane, (Area){area->x, rule.y + 1, area->width, height});
}

void pane_draw(Pane *pane, Area area, bool focused)
{
	if (pane->rows == 0) {
		pane->list = area;
		g_autofree char *hint = pane->view->explain_empty ? pane->view->explain_empty(pane) : NULL;
		area_write_centred(area, STYLE_DIM, hint ?: "Nothing matches the search.");
		return;
	}
	draw_details(pane, &area, focused);
	if (pane->view->draw_heading)
		pane->view->draw_heading(pane, &area);
	if (pane->view->draw) {
		pane->list = area;
		pane->view->draw(pane, area);
	} else {
		draw_rows(pane, area, focused);
	}
}

void pane_select(Pane *pane, size_t row)
{
	pane->selected = MIN(row, last_row(pane));
	pane->anchored = pane->placed = true;
}

bool pane_is_in_use(const Pane *pane)
{
	return pane->anchored && pane->moved_us && g_get_monotonic_time() - pane->moved_us < IN_USE_US;
}

static size_t moved(size_t row, int distance)
{
	return distance < 0 ? row - MIN(row, (size_t)-distance) : row + distance;
}

static void step(Pane *pane, int distance)
{
	size_t position = moved(pane_position_of(pane, pane->selected), distance);
	pane_select(pane, pane_row_at(pane, MIN(position, last_row(pane))));
	pane->moved_us = g_get_monotonic_time();
	if (pane->view->follows && !pane->order && distance > 0 && pane->selected == last_row(pane))
		pane->anchored = false;
}

void pane_scroll(Pane *pane, int rows)
{
	if (pane->view->move && pane->view->draw) {
		pane_move(pane, rows < 0 ? MOTION_UP : MOTION_DOWN);
		return;
	}
	pane->top = moved(pane->top, rows);
	step(pane, rows);
}

void pane_move(Pane *pane, Motion motion)
{
	if (pane->rows == 0 || (pane->view->move && pane->view->move(pane, motion)))
		return;
	int page = MAX(pane->list.height - 1, 1);
	switch (motion) {
	case MOTION_UP:
	case MOTION_DOWN:
		step(pane, motion == MOTION_UP ? -1 : 1);
		break;
	case MOTION_PAGE_UP:
	case MOTION_PAGE_DOWN:
		pane_scroll(pane, motion == MOTION_PAGE_UP ? -page : page);
		break;
	case MOTION_LEFT:
	case MOTION_RIGHT:
		pane->shift += motion == MOTION_LEFT ? -SHIFT_STEP : SHIFT_STEP;
		pane->shift = CLAMP(pane->shift, 0, SHIFT_MAX);
		break;
	case MOTION_FIRST:
		step(pane, -(int)pane->rows);
		break;
	case MOTION_LAST:
		step(pane, (int)pane->rows);
		break;
	}
}

bool pane_find_next(Pane *pane, bool backwards)
{
	if (pane->view->find_next && pane->view->find_next(pane, backwards))
		return true;
	size_t from = pane_position_of(pane, pane->selected);
	for (size_t distance = 1; distance <= pane->rows; distance++) {
		size_t row = pane_row_at(pane, (from + (backwards ? pane->rows - distance : distance)) % pane->rows);
		if (!pane->view->row_matches || pane->view->row_matches(pane, row)) {
			pane_select(pane, row);
			return true;
		}
	}
	return false;
}

void pane_search(Pane *pane, const char *text)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text ?: ""));
	text = *trimmed ? trimmed : NULL;
	if (g_strcmp0(text, pane->filter ? filter_text(pane->filter) : NULL) == 0)
		return;
	filter_free(pane->filter);
	pane->filter = text ? filter_new(text) : NULL;
	if (text)
		pane_restart(pane);
	else
		pane_changed(pane);
}

const char *pane_selected_id(Pane *pane)
{
	return pane->view->row_spec && pane->rows ? pane->view->row_spec(pane, pane->selected) : NULL;
}

const char *pane_selected_spec(Pane *pane)
{
	return point_spec_of(pane->snapshot, pane_selected_id(pane));
}

Snapshot *pane_baseline(const Pane *pane)
{
	return pane->view->group_use == SHOWS_WHOLE_PROBE ? pane->console->baseline
	                                                  : narrowing_baseline(pane->console);
}
