#include "tui/dispatch.h"

#include "tui/commands/prompt.h"
#include "tui/core/keymap.h"
#include "tui/core/sorting.h"
#include "tui/margins.h"
#include "tui/views/strip.h"
#include "tui/views/views.h"

#include <curses.h>

#define WHEEL_ROWS 3

/* A command that lacks its argument gets the prompt. */
static void run_bound_line(Console *console, const char *bound)
{
	g_autofree char *line = g_strdup(bound);
	const char *argument;
	const Command *command = command_find(console, line, &argument, NULL);
	if (command && !*argument && command_needs_argument(command)) {
		g_autofree char *start = g_strconcat(line, " ", NULL);
		prompt_open(console->prompt, PROMPT_COMMAND, start);
	} else {
		command_obey(console, line);
	}
}

static void press(Console *console, Key key)
{
	bool had_warning = console->unread && !console->unread_expires_us;
	console->unread = 0;
	if (key == ESCAPE_KEY && ((console->engine && engine_cancel_attaching(console->engine)) || had_warning))
		return;
	const char *line = keymap_lookup(console->keymap, pane_innermost(console->focus)->view, key);
	if (line)
		run_bound_line(console, line);
}

/* A question may come up while the user is busy with other keys, which must not dismiss it unread. */
static void answer(Console *console, Key key)
{
	if (key == 'y' || key == 'Y')
		console_answer(console, true);
	else if (key == 'n' || key == 'N' || key == 'q' || key == ESCAPE_KEY || key == CONTROL_KEY('c'))
		console_answer(console, false);
}

static Pane *pane_under(const Console *console, int x, int y)
{
	for (guint i = 0; i < console->panes->len; i++) {
		Pane *pane = console->panes->pdata[i];
		if (area_contains(pane->frame, x, y))
			return pane;
	}
	return NULL;
}

/* A click selects a row, and another on the same row opens it. */
static void click(Console *console, Pane *root, int x, int y)
{
	bool had_focus = root == console->focus;
	if (!had_focus)
		console_show(console, root->view);
	Pane *pane = console_active_pane(console);
	if (pane->rows && y == pane->list.y - 1 && y > root->frame.y)
		sorting_click(pane, x);
	if (pane->rows == 0 || y < pane->list.y || y >= pane->list.y + pane->list.height ||
	    (pane->view->click && pane->view->click(pane, x, y)))
		return;
	size_t row = pane_row_at(pane, pane->top + (y - pane->list.y));
	pane->moved_us = g_get_monotonic_time();
	if (had_focus && row == pane->selected)
		command_obey(console, "open");
	else if (row < pane->rows)
		pane_select(pane, row);
}

static void use_mouse(Console *console, const Input *input)
{
	if (input->kind == INPUT_CLICK && input->y == LINES - 1) {
		const char *line = console->unread ? NULL : margins_command_at(console, COLS, input->x);
		console->unread = 0;
		if (line)
			run_bound_line(console, line);
		return;
	}
	console->unread = 0;
	if (input->kind == INPUT_CLICK && strip_click(console, input->x, input->y))
		return;
	console_update_panes(console);
	Pane *root = pane_under(console, input->x, input->y);
	if (root && input->kind == INPUT_CLICK)
		click(console, root, input->x, input->y);
	else if (root)
		pane_scroll(pane_innermost(root), input->kind == INPUT_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS);
}

void dispatch_input(Console *console, const Input *input)
{
	bool from_keyboard = input->kind == INPUT_KEY || input->kind == INPUT_PASTED;
	bool prompting = prompt_kind(console->prompt) != PROMPT_CLOSED;
	if (prompting && input->kind == INPUT_KEY && input->key == CONTROL_KEY('z')) {
		command_obey(console, "suspend");
	} else if (prompting) {
		if (from_keyboard)
			prompt_feed(console->prompt, input);
	} else if (console->question.text) {
		if (input->kind == INPUT_KEY)
			answer(console, input->key);
	} else if (input->kind == INPUT_KEY) {
		press(console, input->key);
	} else if (!from_keyboard) {
		use_mouse(console, input);
	}
}
