#include "tui/views/views.h"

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

void console_update_panes(Console *console)
{
	probes_view_lead(console);
	for (guint i = 0; i < console->panes->len; i++)
		if (console_shows(console, console->panes->pdata[i]))
			for (Pane *pane = console->panes->pdata[i]; pane; pane = pane->child)
				pane_update(pane);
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
