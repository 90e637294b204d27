#include "tests/unit/stage.h"

#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/dispatch.h"
#include "tui/views/views.h"

static Console *running(int columns, int rows)
{
	Console *console = stage_console(columns, rows);
	Snapshot *snapshot = stage_snapshot();
	stage_module(snapshot, "server", ARGV("dictAdd", "dictFind", "main", "日本語の関数"));
	stage_module(snapshot, "libc.so.6", ARGV("malloc"));
	stage_stack(snapshot, stage_probe(snapshot, "dictFind"), "dictFind:5<get:31<main:90", 7, 7);
	stage_publish(console, snapshot);
	return console;
}

static const char *last_line(Console *console)
{
	return text_match(stage_screen(console), "(.*)\n\\z");
}

static void the_default_keys_and_every_hint_name_commands(UNUSED_STATE)
{
	Console *console = stage_console(80, 24);
	ARRAY_FOREACH (const Message, message, console->messages)
		fail_test("%s", message->text);
	for (const View *const *view = all_views; *view; view++)
		for (const Hint *hint = (*view)->hints; hint && hint->command; hint++)
			if (key_for(console, *view, hint->command)[0] == ':' && !g_str_equal(hint->command, "prompt"))
				fail_test("no key runs %s in %s", hint->command, (*view)->name);
}

static void no_two_commands_share_a_name(UNUSED_STATE)
{
	Console *console = stage_console(80, 24);
	ARRAY_FOREACH (const CommandGroup, group, console->command_groups) {
		for (const Command *command = group->commands; command->name; command++) {
			const char *argument;
			assert_ptr_equal(command_find(console, command->name, &argument, NULL), command);
		}
	}
}

static void a_new_binding_works_and_shows_in_the_help(UNUSED_STATE)
{
	Console *console = running(80, 24);
	stage_press(console, ": 'bind F5 freeze' Enter F5");
	assert_contains(stage_screen(console), "frozen");
	stage_press(console, "? / 'hold' Enter");
	assert_matches(stage_screen(console), "f F5 +freeze");
}

static void a_binding_for_one_view_leaves_the_others_alone(UNUSED_STATE)
{
	Console *console = running(80, 24);
	stage_press(console, ": 'bind stacks f zoom' Enter 2 f");
	assert_true(console->zoomed && !console->frozen);
	stage_press(console, "1 f");
	assert_true(console->frozen);
}

static void mistakes_name_the_remedy(UNUSED_STATE)
{
	static const char *const cases[][2] = {
		{"frezee", "did you mean freeze?"},
		{"view nothing", "none of probes, stacks"},
		{"view", "view NAME"},
		{"quit now", "takes no argument"},
		{"set interval 0", "from 0.05 to 3600"},
		{"set interval nan", "from 0.05 to 3600"},
		{"set speed 2", "there are interval"},
		{"bind Hyper quit", "No key is called"},
		{"bind x explode", "No command is call"},
		{"colour bar mauve", "\"mauve\" does not belong"},
	};
	Console *console = running(200, 24);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		stage_press(console, textf(": '%s' Enter", cases[i][0]));
		assert_contains(stage_screen(console), cases[i][1]);
	}
	assert_false(console->quitting);
}

static void tab_completes_commands_points_and_paths(UNUSED_STATE)
{
	Console *console = running(200, 24);
	stage_press(console, ": 'stac' Tab 'di' Tab");
	assert_string_equal(last_line(console), ":stacks dict");
	assert_matches(stage_screen(console), "dictAdd +dictFind");
	stage_press(console, "Tab Tab");
	assert_string_equal(last_line(console), ":stacks dictFind");
	stage_press(console, "C-w 'libc:m' Tab");
	assert_string_equal(last_line(console), ":stacks libc:malloc");
	const char *path = scratch_write("a folder/program", "");
	stage_press(console, textf("C-u 'target %s' Tab Tab", scratch_path("a f")));
	assert_string_equal(last_line(console), textf(":target %s", path));
}

static void the_prompt_edits_and_recalls(UNUSED_STATE)
{
	Console *console = running(80, 24);
	stage_press(console, ": 'et intérval 5' Home 's' Right Right Right Right Right Right Delete 'e' Enter");
	assert_contains(stage_screen(console), "every 5 s");
	stage_press(console, ": 'zoom' Enter : Up Up Backspace '7' Enter");
	assert_contains(stage_screen(console), "every 7 s");
	stage_press(console, ": C-r 'val 5' Enter");
	assert_contains(stage_screen(console), "every 5 s");
	stage_press(console, ": C-r 'zo' Esc : 'set interval 3' Enter");
	assert_contains(stage_screen(console), "every 3 s");
}

static void pasted_text_runs_no_command(UNUSED_STATE)
{
	Console *console = running(80, 24);
	dispatch_input(console, &(Input){.kind = INPUT_PASTED, .key = 'q'});
	stage_press(console, ": 'quit'");
	dispatch_input(console, &(Input){.kind = INPUT_PASTED, .key = ENTER_KEY});
	assert_false(console->quitting);
}

static void notices_are_shown_once_and_kept(UNUSED_STATE)
{
	Console *console = running(80, 24);
	Snapshot *snapshot = stage_snapshot();
	snapshot->notices = g_array_new(false, false, sizeof(Notice));
	g_array_append_vals(snapshot->notices, &(Notice){1, NOTICE_ERROR, .text = "No such pid \033[2J."}, 1);
	stage_publish(console, snapshot);
	assert_string_equal(last_line(console), " No such pid \\x1b[2J.");
	stage_press(console, "j");
	stage_publish(console, snapshot);
	assert_contains(last_line(console), "q quit");
	stage_press(console, "M");
	assert_contains(stage_screen(console), "No such pid");
}

static void losses_and_progress_are_shown(UNUSED_STATE)
{
	Console *console = stage_console(80, 24);
	Snapshot *snapshot = stage_snapshot();
	snapshot->lost = (Losses){.stacks = 12, .events = 3};
	snapshot->progress = "indexing libc.so.6";
	stage_publish(console, snapshot);
	assert_matches(stage_screen(console),
	               "lost 15\n(.|\n)*12 stacks lost, 3 events lost .* indexing libc.so.6");
}

static Snapshot *with_output(int first, int last)
{
	Snapshot *snapshot = stage_snapshot();
	snapshot->output = g_ptr_array_new_with_free_func(g_free);
	snapshot->output_dropped = first;
	for (int line = first; line <= last; line++)
		g_ptr_array_add(snapshot->output, g_strdup_printf("line %d", line));
	return snapshot;
}

static void output_follows_until_the_user_scrolls_back(UNUSED_STATE)
{
	Console *console = stage_console(80, 24);
	stage_press(console, "8");
	stage_publish(console, with_output(0, 99));
	assert_string_equal(stage_selected_row(console), "line 99");
	stage_press(console, "k k");
	stage_publish(console, with_output(50, 199));
	assert_string_equal(stage_selected_row(console), "line 97");
	stage_press(console, "G");
	stage_publish(console, with_output(50, 299));
	assert_string_equal(stage_selected_row(console), "line 299");
}

static void every_view_keeps_inside_its_border_at_any_size(UNUSED_STATE)
{
	static const int sizes[][2] = {{40, 10}, {41, 17}, {80, 24}, {109, 30}, {110, 16}, {300, 90}};
	Console *console = running(80, 24);
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		stage_resize(console, sizes[i][0], sizes[i][1]);
		for (const View *const *view = all_views; *view; view++) {
			if ((*view)->placement == PLACEMENT_INSIDE)
				continue;
			console_show(console, *view);
			assert_matches(stage_screen(console),
			               textf("\\A probetop.*\n(?:[┌│├└].*[┐│┃┤┘]\n){%d}.*q quit\n\\z", sizes[i][1] - 2));
		}
	}
	stage_resize(console, 39, 9);
	assert_contains(stage_screen(console), "too small");
}

static void random_keys_break_nothing(UNUSED_STATE)
{
	g_auto(GStrv) keys =
		g_strsplit("j k h l g G Tab z Enter Enter Esc Esc / n N T x w f 1 2 3 4 8 ? M d Up PgDn", " ", -1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	Console *console = running(80, 24);
	for (int i = 0; i < 3000; i++) {
		stage_press(console, keys[g_rand_int_range(random, 0, (int)g_strv_length(keys))]);
		const Pane *pane = console_active_pane(console);
		assert_true(pane->selected < MAX(pane->rows, 1));
		if (i % 100 == 0)
			stage_resize(console, g_rand_int_range(random, 1, 160), g_rand_int_range(random, 1, 50));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_default_keys_and_every_hint_name_commands),
		TEST(no_two_commands_share_a_name),
		TEST(a_new_binding_works_and_shows_in_the_help),
		TEST(a_binding_for_one_view_leaves_the_others_alone),
		TEST(mistakes_name_the_remedy),
		TEST(tab_completes_commands_points_and_paths),
		TEST(the_prompt_edits_and_recalls),
		TEST(pasted_text_runs_no_command),
		TEST(notices_are_shown_once_and_kept),
		TEST(losses_and_progress_are_shown),
		TEST(output_follows_until_the_user_scrolls_back),
		TEST(every_view_keeps_inside_its_border_at_any_size),
		TEST(random_keys_break_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
