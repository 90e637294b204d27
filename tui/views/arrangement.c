#include "tui/views/arrangement.h"

#include "tui/views/views.h"

static bool is_kept(const View *view)
{
	return view->placement == PLACEMENT_TILE || view->placement == PLACEMENT_SCREEN;
}

static bool *flag_in(const Pane *pane, const ViewFlag *flag)
{
	return G_STRUCT_MEMBER_P(pane->state, flag->offset);
}

/* A flag changes what the rows are, so the selection cannot be carried over. */
static void set_flag(Pane *pane, const ViewFlag *flag, bool on)
{
	if (*flag_in(pane, flag) != on)
		pane_restart(pane);
	*flag_in(pane, flag) = on;
}

/* The view is NULL for what concerns them all. */
static char *key_of(const View *view, const char *name)
{
	return view ? g_strconcat(view->name, ".", name, NULL) : g_strdup(name);
}

static void put(GHashTable *arrangement, const View *view, const char *name, const char *value)
{
	if (value)
		g_hash_table_insert(arrangement, key_of(view, name), g_utf8_make_valid(value, -1));
}

/* "" if it is absent. */
static const char *get(GHashTable *arrangement, const View *view, const char *name)
{
	g_autofree char *key = key_of(view, name);
	return g_hash_table_lookup(arrangement, key) ?: "";
}

GHashTable *arrangement_capture(Console *console)
{
	GHashTable *arrangement = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	put(arrangement, NULL, "view", console->last_view->view->name);
	put(arrangement, NULL, "selected", console->selected_id);
	put(arrangement, NULL, "zoom", console->zoomed ? "on" : NULL);
	put(arrangement, NULL, "weigh", console->weighed ? "on" : NULL);
	put(arrangement, NULL, "fold", console->folded ? "on" : "off");
	put(arrangement, NULL, "window", console->recent_only ? "interval" : NULL);
	for (const View *const *view = all_views; *view; view++) {
		const Pane *pane = console_pane(console, *view);
		if (is_kept(*view) && pane->filter)
			put(arrangement, *view, "filter", filter_text(pane->filter));
		for (const ViewFlag *flag = (*view)->flags; flag && flag->name; flag++)
			put(arrangement, *view, flag->name, *flag_in(pane, flag) ? "on" : NULL);
	}
	return arrangement;
}

void arrangement_restore(Console *console, GHashTable *arrangement)
{
	console->zoomed = g_str_equal(get(arrangement, NULL, "zoom"), "on");
	console->weighed = g_str_equal(get(arrangement, NULL, "weigh"), "on");
	if (*get(arrangement, NULL, "fold"))
		console->folded = g_str_equal(get(arrangement, NULL, "fold"), "on");
	console->recent_only = g_str_equal(get(arrangement, NULL, "window"), "interval");
	for (const View *const *view = all_views; *view; view++) {
		Pane *pane = console_pane(console, *view);
		if (is_kept(*view))
			pane_search(pane, get(arrangement, *view, "filter"));
		for (const ViewFlag *flag = (*view)->flags; flag && flag->name; flag++)
			set_flag(pane, flag, g_str_equal(get(arrangement, *view, flag->name), "on"));
	}
	console_changed(console);
	const char *selected = get(arrangement, NULL, "selected");
	if (find_probe(console->shown, selected))
		probes_view_reveal(console, selected);
	const View *view = view_named(get(arrangement, NULL, "view"));
	if (view && is_kept(view))
		console_show(console, view);
}
