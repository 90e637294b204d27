/* Commands that move among views and rows. */
#include "symbols/error.h"
#include "tui/commands/commands.h"
#include "tui/commands/prompt.h"
#include "tui/core/keymap.h"
#include "tui/core/sorting.h"
#include "tui/screen/terminal.h"
#include "tui/views/views.h"

#define MOTIONS "up|down|left|right|page-up|page-down|first|last"

static void complete_view(G_GNUC_UNUSED Console *console, Completion *completion)
{
	for (const View *const *view = all_views; *view; view++)
		if ((*view)->placement != PLACEMENT_INSIDE)
			completion_offer(completion, (*view)->name, "");
}

COMMAND(run_view)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (const View *const *view = all_views; *view; view++)
		if ((*view)->placement != PLACEMENT_INSIDE)
			g_string_append_printf(names, "%s%s", names->len ? "|" : "", (*view)->name);
	g_autofree char *name = g_ascii_strdown(argument, -1);
	if (choose(names->str, name, error) < 0)
		return false;
	console_show(console, view_named(name));
	return true;
}

COMMAND(run_focus)
{
	int backwards = *argument ? choose("next|previous", argument, error) : 0;
	if (backwards < 0)
		return false;
	guint count = console->panes->len;
	guint index = 0;
	g_ptr_array_find(console->panes, console->focus, &index);
	bool among_tiles = console->focus->view->placement == PLACEMENT_TILE;
	for (;;) {
		index = (index + (backwards ? count - 1 : 1)) % count;
		Placement placement = all_views[index]->placement;
		if (!view_is_wanted(console, all_views[index]))
			continue;
		if (placement == PLACEMENT_TILE || (placement == PLACEMENT_SCREEN && !among_tiles))
			break;
	}
	console_show(console, all_views[index]);
	return true;
}

COMMAND(run_zoom)
{
	return switch_flag(&console->zoomed, argument, error);
}

COMMAND(run_open)
{
	Pane *pane = console_active_pane(console);
	if (pane->rows == 0 || (pane->view->open && pane->view->open(pane)))
		return true;
	g_autofree char *spec = g_strdup(pane_selected_spec(pane));
	for (const View *const *view = all_views; spec && *view; view++) {
		if ((*view)->open_point) {
			(*view)->open_point(console_show(console, *view), spec);
			return true;
		}
	}
	if (pane->view == &probes_view)
		console_show(console, &stacks_view);
	return true;
}

static bool close_child(Pane *pane)
{
	while (pane->child && pane->child->child)
		pane = pane->child;
	bool had_one = pane->child;
	g_clear_pointer(&pane->child, pane_free);
	return had_one;
}

COMMAND(run_back)
{
	Pane *pane = console_active_pane(console);
	if (pane->view->back && pane->view->back(pane))
		return true;
	if (pane->filter)
		pane_search(pane, NULL);
	else if (close_child(console->focus))
		return true;
	else if (pane->view->placement == PLACEMENT_DIALOGUE)
		console->focus = console->last_view;
	else if (pane->view->placement == PLACEMENT_SCREEN)
		console_show(console, console->last_tile->view);
	else if (console->zoomed)
		console->zoomed = false;
	else
		console_show(console, &probes_view);
	return true;
}

COMMAND(run_move)
{
	int motion = choose(MOTIONS, argument, error);
	if (motion >= 0)
		pane_move(console_active_pane(console), motion);
	return motion >= 0;
}

COMMAND(run_sort)
{
	return sorting_choose(console_active_pane(console), argument, error);
}

static void complete_sort(Console *console, Completion *completion)
{
	sorting_complete(console_active_pane(console), completion);
}

COMMAND(run_search)
{
	if (*argument)
		pane_search(console_active_pane(console), argument);
	else
		prompt_open(console->prompt, PROMPT_SEARCH, "");
	return true;
}

static bool find_next(Console *console, bool backwards, GError **error)
{
	Pane *pane = console_active_pane(console);
	if (!pane->filter)
		return refuse(error, ERROR_FAILED, "Nothing is searched for here; %s starts a search.",
		              key_for(console, pane->view, "search"));
	return pane_find_next(pane, backwards) ||
	       refuse(error, ERROR_NOT_FOUND, "Nothing matches \"%s\".", filter_text(pane->filter));
}

COMMAND(run_next_match)
{
	return find_next(console, false, error);
}

COMMAND(run_previous_match)
{
	return find_next(console, true, error);
}

COMMAND(run_prompt)
{
	g_autofree char *text = g_strconcat(argument, *argument ? " " : "", NULL);
	prompt_open(console->prompt, PROMPT_COMMAND, text);
	return true;
}

COMMAND(run_help)
{
	if (console->focus->view == &help_view && !*argument)
		console->focus = console->last_view;
	else
		pane_search(console_show(console, &help_view), argument);
	return true;
}

COMMAND(run_redraw)
{
	terminal_follow_size();
	return true;
}

COMMAND(run_suspend)
{
	terminal_suspend();
	return true;
}

COMMAND(run_quit)
{
	console->quitting = true;
	return true;
}

const Command navigation_commands[] = {
	{"search", "[TEXT]", "filter the pane as you type, by a text or a glob", .run = run_search},
	{"next-match", NULL, "go to the next match", .run = run_next_match},
	{"previous-match", NULL, "go to the match before", .run = run_previous_match},
	{"sort", "[COLUMN|reverse|off]", "sort the pane by that column, or by the next", .run = run_sort,
     .complete = complete_sort},
	{"open", NULL, "go deeper into the selected row", .run = run_open},
	{"back", NULL, "end the search, or come back", .run = run_back},
	{"focus", "[next|previous]", "go to the next pane", .run = run_focus},
	{"zoom", "[on|off]", "give a pane the whole screen, or take it back", .run = run_zoom},
	{"view", "NAME", "show a view", .run = run_view, .complete = complete_view},
	{"move", MOTIONS, "move the selection", .run = run_move},
	{"prompt", "[TEXT]", "type a command; Tab completes and Up recalls", .run = run_prompt},
	{"help", "[TEXT]", "list the keys, commands and settings", .run = run_help},
	{"redraw", NULL, "repaint the screen", .run = run_redraw},
	{"suspend", NULL, "return to the shell until fg; probes stay on", .run = run_suspend},
	{"quit", NULL, "remove every probe and leave", .run = run_quit},
	{0},
};
