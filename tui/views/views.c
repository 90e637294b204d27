#include "tui/views/views.h"

#define HIDDEN_UPDATE_US ((gint64)60 * G_USEC_PER_SEC)

#define LIST_VIEW(name) &name##_view,
const View *const all_views[] = {EACH_VIEW(LIST_VIEW) NULL};

const View *view_named(const char *name)
{
	const View *const *view = all_views;
	while (*view && !g_str_equal((*view)->name, name))
		view++;
	return *view;
}

Pane *console_pane(const Console *console, const View *view)
{
	size_t index = 0;
	while (all_views[index] != view)
		index++;
	return console->panes->pdata[index];
}

Pane *console_show(Console *console, const View *view)
{
	Pane *pane = console_pane(console, view);
	console->focus = pane;
	if (view->placement == PLACEMENT_TILE)
		console->last_tile = pane;
	if (view->placement != PLACEMENT_DIALOGUE)
		console->last_view = pane;
	if (view->enter)
		view->enter(pane);
	return pane;
}

bool view_is_wanted(const Console *console, const View *view)
{
	return !view->is_wanted || view->is_wanted(console);
}

bool console_shows(const Console *console, const Pane *pane)
{
	bool tiled = console->focus->view->placement == PLACEMENT_TILE && !console->zoomed;
	return pane == console->focus ||
	       (tiled && pane->view->placement == PLACEMENT_TILE && view_is_wanted(console, pane->view));
}

/* A pane keeps alive the results that it last showed, so hidden ones are updated after a clear and now and
 * then. */
static bool is_time_for_hidden_panes(Console *console)
{
	gint64 now_us = g_get_monotonic_time();
	if (console->hidden_started_ns == console->whole->started_ns &&
	    now_us < console->hidden_updated_us + HIDDEN_UPDATE_US)
		return false;
	console->hidden_started_ns = console->whole->started_ns;
	console->hidden_updated_us = now_us;
	return true;
}

void console_update_panes(Console *console)
{
	bool with_hidden = is_time_for_hidden_panes(console);
	probes_view_lead(console);
	for (guint i = 0; i < console->panes->len; i++) {
		Pane *outermost = console->panes->pdata[i];
		if (console_shows(console, outermost) || (with_hidden && outermost->has_been_updated))
			for (Pane *pane = outermost; pane; pane = pane->child)
				pane_update(pane);
	}
}

Pane *console_active_pane(Console *console)
{
	console_update_panes(console);
	return pane_innermost(console->focus);
}

bool console_is_busy(const Console *console)
{
	return console->focus->frame.width > 0 && pane_innermost(console->focus)->stale;
}
