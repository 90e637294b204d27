#include "tests/unit/stage.h"

static Snapshot *two_probes(uint64_t through_set)
{
	Snapshot *snapshot = stage_snapshot();
	stage_module(snapshot, "server", ARGV("add", "find", "main"));
	Probe *find = stage_probe(snapshot, "find");
	stage_stack(snapshot, find, "find:5<lookup~:20<get:31<main:90", 400, 0);
	stage_stack(snapshot, find, "find:5<lookup~:20<get:32<main:90", 300, 10);
	stage_stack(snapshot, find, "find:5<set:41<main:91", through_set, 30);
	stage_stack(snapshot, find, "find:5<plugin<?", 50, 0);
	stage_stack(snapshot, stage_probe(snapshot, "add"), "add:7<set:42<main:91", 500, 0);
	return snapshot;
}

/* With the focus on the paths of `find`. */
static Console *showing_find(void)
{
	Console *console = stage_console(80, 24);
	stage_publish(console, two_probes(250));
	stage_press(console, "j 2 z");
	return console;
}

static void paths_are_merged_by_function_and_ranked(UNUSED_STATE)
{
	const char *screen = stage_screen(showing_find());
	assert_matches(screen, " 700 +70.0% █+.? +main→get→lookup→find .*\n.* 250 +25.0% .* main→set→find .*\n"
	                       ".* 50 +5.0% .*\\[incomplete\\] plugin→find");
	assert_contains(screen, "95.0% complete");
}

static void one_key_splits_paths_by_line(UNUSED_STATE)
{
	Console *console = showing_find();
	stage_press(console, "x");
	assert_matches(stage_screen(console),
	               " 400 .* main:90→get:31→lookup:20→find:5 .*\n.* 300 .* main:90→get:32→");
}

static void the_row_for_all_ranks_paths_across_probes(UNUSED_STATE)
{
	Console *console = stage_console(160, 45);
	stage_publish(console, two_probes(250));
	assert_matches(stage_selected_row(console), "all attached +1.50k +20.0");
	assert_matches(stage_screen(console), " 700 .*→find .*\n.* 500 +33.3% .* main→set→add .*\n.* 250 ");
}

static void the_window_shows_the_last_interval_alone(UNUSED_STATE)
{
	Console *console = showing_find();
	stage_press(console, "w");
	const char *screen = stage_screen(console);
	assert_matches(screen, " 30 +75.0% .* main→set→find .*\n.* 10 +25.0% .* main→get→lookup→find");
	assert_contains(screen, "last 2 s");
	assert_lacks(screen, "plugin");
}

static void enter_opens_a_path_with_lines_and_inlined_frames(UNUSED_STATE)
{
	Console *console = showing_find();
	stage_press(console, "Enter");
	const char *screen = stage_screen(console);
	assert_matches(screen,
	               "find +server.c:5 .*\n.* lookup \\(inlined\\) +server.c:20 .*\n.* get +server.c:31 ");
	assert_contains(screen, "700 calls, 70.0%; 400 by these lines");
	stage_press(console, "Esc G Enter");
	assert_contains(stage_screen(console), "no call-frame information");
}

static void the_tree_of_callers_unfolds(UNUSED_STATE)
{
	Console *console = showing_find();
	stage_press(console, "T");
	assert_matches(stage_screen(console),
	               "1.00k +100% .* find .*\n.* 700 .* ├ lookup .*\n.* 700 .* │ get ▸ .*\n"
	               ".* 250 .* ├ set .*\n.* 250 .* │ main .*\n.* 50 .* └ plugin ");
	stage_press(console, "j j Enter");
	assert_matches(stage_screen(console), "│ get .*\n.* 700 .* │ main ");
	stage_press(console, "k Left");
	assert_matches(stage_screen(console), "├ lookup ▸ .*\n.* ├ set ");
}

static void a_search_keeps_shares_of_the_whole(UNUSED_STATE)
{
	Console *console = showing_find();
	stage_press(console, "/ 'SET' Enter");
	assert_matches(stage_selected_row(console), "250 +25.0%");
	assert_lacks(stage_screen(console), "lookup");
}

static void the_selection_stays_on_a_path_that_changes_rank(UNUSED_STATE)
{
	Console *console = showing_find();
	stage_press(console, "j");
	stage_publish(console, two_probes(900));
	assert_matches(stage_selected_row(console), "900 .*main→set→find");
}

static void a_baseline_shows_how_rates_and_shares_changed(UNUSED_STATE)
{
	Snapshot *before = stage_snapshot();
	Probe *find = stage_probe(before, "find");
	stage_stack(before, find, "find:6<lookup~:21<get:33<main:95", 400, 0);
	stage_stack(before, find, "find:6<expire:50<main:96", 100, 0);
	Console *console = showing_find();
	console_set_baseline(console, before);
	assert_matches(stage_screen(console),
	               " 700 .* -10.0 main→get→.*\n.* 250 .* new main→set→(.|\n)* 0 .* gone main→expire→");
	stage_press(console, "1");
	assert_matches(stage_selected_row(console), "find .* \\+100% ");
}

static void freezing_holds_the_figures(UNUSED_STATE)
{
	Console *console = showing_find();
	stage_press(console, "f");
	stage_publish(console, two_probes(900));
	assert_matches(stage_screen(console), "frozen(.|\n)* 250 ");
	stage_press(console, "f");
	assert_contains(stage_screen(console), " 900 ");
}

static void a_long_path_loses_its_outer_end_and_scrolls(UNUSED_STATE)
{
	Console *console = stage_console(60, 24);
	Snapshot *snapshot = stage_snapshot();
	stage_stack(snapshot, stage_probe(snapshot, "f"),
	            "ns::f(int, char (*)[2])<a_function_with_a_long_name<another_one_just_as_long<outermost", 1,
	            1);
	stage_publish(console, snapshot);
	stage_press(console, "2");
	assert_matches(stage_selected_row(console), "….*long_name→ns::f$");
	stage_press(console, "Left Left Left");
	assert_contains(stage_selected_row(console), " outermost→another");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(paths_are_merged_by_function_and_ranked),
		TEST(one_key_splits_paths_by_line),
		TEST(the_row_for_all_ranks_paths_across_probes),
		TEST(the_window_shows_the_last_interval_alone),
		TEST(enter_opens_a_path_with_lines_and_inlined_frames),
		TEST(the_tree_of_callers_unfolds),
		TEST(a_search_keeps_shares_of_the_whole),
		TEST(the_selection_stays_on_a_path_that_changes_rank),
		TEST(a_baseline_shows_how_rates_and_shares_changed),
		TEST(freezing_holds_the_figures),
		TEST(a_long_path_loses_its_outer_end_and_scrolls),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
