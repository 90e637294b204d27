#include "tui/wiring.h"

#include "engine/system/arrays.h"
#include "tui/commands/commands.h"
#include "tui/commands/prompt.h"
#include "tui/core/errands.h"
#include "tui/core/keymap.h"
#include "tui/views/probing.h"
#include "tui/views/strip.h"
#include "tui/views/views.h"

static const char DEFAULT_BINDINGS[] = "bind Space toggle\n"
									   "bind s stacks\n"
									   "bind t latency\n"
									   "bind e events\n"
									   "bind E edit\n"
									   "bind b by\n"
									   "bind % hist\n"
									   "bind W weigh\n"
									   "bind a attach-all\n"
									   "bind D detach-all\n"
									   "bind p target\n"
									   "bind r run\n"
									   "bind f freeze\n"
									   "bind c clear\n"
									   "bind w window\n"
									   "bind P by-process\n"
									   "bind < history back\n"
									   "bind > history forward\n"
									   "bind + history widen\n"
									   "bind - history narrow\n"
									   "bind ! history worst\n"
									   "bind . history live\n"
									   "bind = compare range\n"
									   "bind d compare before\n"
									   "bind S save\n"
									   "bind L load\n"
									   "bind Tab focus\n"
									   "bind BackTab focus previous\n"
									   "bind z zoom\n"
									   "bind Enter open\n"
									   "bind Esc back\n"
									   "bind Backspace back\n"
									   "bind / search\n"
									   "bind o sort\n"
									   "bind R sort reverse\n"
									   "bind n next-match\n"
									   "bind N previous-match\n"
									   "bind k move up\n"
									   "bind Up move up\n"
									   "bind j move down\n"
									   "bind Down move down\n"
									   "bind h move left\n"
									   "bind Left move left\n"
									   "bind l move right\n"
									   "bind Right move right\n"
									   "bind PgUp move page-up\n"
									   "bind C-b move page-up\n"
									   "bind PgDn move page-down\n"
									   "bind C-f move page-down\n"
									   "bind g move first\n"
									   "bind Home move first\n"
									   "bind G move last\n"
									   "bind End move last\n"
									   "bind : prompt\n"
									   "bind ? help\n"
									   "bind F1 help\n"
									   "bind C-l redraw\n"
									   "bind C-z suspend\n"
									   "bind q quit\n"
									   "bind C-c quit\n";

static GArray *list_command_groups(void)
{
	static const CommandGroup common[] = {
		{"Probing", probing_commands},          {"Values and groups", value_commands},
		{"Targets", target_commands},           {"Results", result_commands},
		{"History", history_commands},          {"Files", file_commands},
		{"Getting about", navigation_commands},
	};
	GArray *groups = g_array_new(false, false, sizeof(CommandGroup));
	g_array_append_vals(groups, common, G_N_ELEMENTS(common));
	for (const View *const *view = all_views; *view; view++)
		if ((*view)->commands)
			g_array_append_vals(groups, &(CommandGroup){(*view)->title, (*view)->commands}, 1);
	return g_array_append_vals(groups, &(CommandGroup){"Settings", setting_commands}, 1);
}

static void add_settings(GArray *table, const Setting *settings)
{
	for (; settings && settings->name; settings++)
		g_array_append_vals(table, settings, 1);
}

static void obey_lines(Console *console, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	for (char **line = lines; *line; line++)
		command_obey(console, *line);
}

Console *console_new(const EngineSettings *settings)
{
	Console *console = g_new(Console, 1);
	console_init(console, settings);
	console->command_groups = list_command_groups();
	console->setting_table = g_array_new(false, false, sizeof(Setting));
	console->panes = g_ptr_array_new_with_free_func((GDestroyNotify)pane_free);
	console->prompt = prompt_new(console);
	console->probing = probing_new();
	console->file_errands = errands_new(console);
	console->view_errands = errands_new(console);
	console->strip = strip_new();
	console->keymap = keymap_new();

	add_settings(console->setting_table, common_settings);
	obey_lines(console, DEFAULT_BINDINGS);
	for (const View *const *view = all_views; *view; view++) {
		g_ptr_array_add(console->panes, pane_new(console, *view));
		add_settings(console->setting_table, (*view)->settings);
		obey_lines(console, (*view)->bindings);
	}
	console->focus = console->last_tile = console->last_view = console->panes->pdata[0];
	theme_reset();
	return console;
}

void console_free(Console *console)
{
	if (!console)
		return;
	console_answer(console, false);
	errands_free(console->file_errands);
	errands_free(console->view_errands);
	strip_free(console->strip);
	keymap_free(console->keymap);
	probing_free(console->probing);
	prompt_free(console->prompt);
	g_ptr_array_unref(console->panes);
	g_array_unref(console->setting_table);
	g_array_unref(console->command_groups);
	console_clear(console);
	g_free(console);
}

void console_receive(Console *console, Snapshot *snapshot)
{
	snapshot_unref(console->latest);
	console->latest = snapshot;
	console_freeze(console, console->frozen);
	ARRAY_FOREACH (const Notice, notice, snapshot->notices) {
		if (notice->serial <= console->last_notice)
			continue;
		console->last_notice = notice->serial;
		if (notice->confirm_spec)
			probing_confirm(console, notice);
		else
			console_say(console, notice->level, "%s", notice->text);
	}
	probing_settle(console);
	console_run_callbacks(console);
}
