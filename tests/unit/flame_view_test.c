#include "tests/unit/stage.h"
#include "tui/core/errands.h"
#include "tui/views/views.h"

static void add_stack(Snapshot *snapshot, ProfileKind kind, const char *frames, uint64_t amount)
{
	Profile *profile = &snapshot->profiles[kind];
	if (!profile->stacks)
		*profile = (Profile){.on = true, .hz = 99, .stacks = g_array_new(false, false, sizeof(Stack))};
	g_array_append_vals(profile->stacks,
	                    &(Stack){stage_path(snapshot, frames), .count = amount, .weight = amount}, 1);
}

static Snapshot *profile(uint64_t in_parse)
{
	Snapshot *snapshot = stage_snapshot();
	add_stack(snapshot, PROFILE_CPU, "copy<render<serve<main", 200);
	add_stack(snapshot, PROFILE_CPU, "render<serve<main", 299);
	add_stack(snapshot, PROFILE_CPU, "rare<render<serve<main", 1);
	add_stack(snapshot, PROFILE_CPU, "copy<parse<parse<serve<main", in_parse);
	add_stack(snapshot, PROFILE_CPU, "plugin<?", 250);
	return snapshot;
}

static Console *showing(Snapshot *snapshot)
{
	Console *console = stage_console(80, 24);
	stage_publish(console, snapshot);
	stage_press(console, "5");
	return console;
}

/* The name and the figures under the graph. */
static const char *selected(Console *console)
{
	return text_match(stage_screen(console), "^│ (.*\n│ total .*)");
}

static void callees_rise_from_their_callers_as_wide_as_their_share(UNUSED_STATE)
{
	const char *screen = stage_screen(showing(profile(250)));
	assert_matches(
		screen,
		"^│ {20}▏parse +25.0% ▏render +50.0%  │\n.*\n│ ▏\\[incomplete\\] +▏main +75.0%  │\n│ ▏all +100%  │");
	assert_contains(screen, "CPU profile  75.0% complete");
}

static void keys_follow_the_widest_callee_and_move_along_a_row(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	stage_press(console, "k k k");
	assert_matches(selected(console), "^render .*\n.*total 500 samples \\(50.0%\\) +self 299 \\(29.9%\\)");
	assert_string_equal(pane_selected_spec(console_active_pane(console)), "server:render");
	stage_press(console, "h h");
	assert_matches(selected(console), "^parse ");
	stage_press(console, "j");
	assert_matches(selected(console), "^serve ");
	stage_click(console, "plugin");
	assert_matches(selected(console), "^plugin ");
}

static void enter_zooms_and_escape_returns(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	stage_press(console, "k k k Enter");
	assert_matches(stage_screen(console), "^│ ▏render +50.0%  │\n│ ▏serve +│");
	assert_lacks(stage_screen(console), "parse");
	stage_press(console, "Esc");
	assert_contains(stage_screen(console), "▏parse");
	stage_press(console, "Esc");
	assert_contains(stage_screen(console), "Probes");
}

static void order_selection_and_zoom_outlast_a_refresh(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	stage_press(console, "k k Enter k");
	stage_publish(console, profile(1500));
	assert_matches(stage_screen(console), "^│ ▏parse +66.\\d% ▏render ");
	assert_matches(selected(console), "^render ");
}

static void a_search_totals_its_matches_once_each(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	stage_press(console, "/ 'parse' Enter");
	assert_contains(stage_screen(console), "/parse matches 25.0%");
	stage_press(console, "Esc / 'copy' Enter");
	assert_contains(stage_screen(console), "/copy matches 45.0%");
	assert_contains(selected(console), "total 250");
	stage_press(console, "n");
	assert_contains(selected(console), "total 200");
}

static void the_next_match_is_zoomed_to_if_it_is_too_narrow_to_see(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	stage_press(console, "/ 'rare' Enter");
	assert_lacks(stage_screen(console), "▏rare");
	stage_press(console, "n");
	assert_contains(stage_screen(console), "▏rare");
}

static void inverted_callers_hang_from_the_functions_that_ran(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	stage_press(console, "i j");
	assert_matches(stage_screen(console), "inverted.*\n│ ▏all .*\n│ ▏copy +45.0% ▏plugin ");
	assert_matches(selected(console), "^copy ");
}

static void the_table_counts_a_recursive_function_once(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	stage_press(console, "T");
	assert_matches(stage_selected_row(console), "450 45.0% +450 45.0% .*copy");
	assert_matches(stage_screen(console), " 0 +0% +250 25.0% +parse");
	stage_press(console, "l");
	assert_matches(stage_selected_row(console), "750 75.0% .*main");
	stage_press(console, "T");
	assert_contains(stage_screen(console), "▏all");
}

static void one_key_goes_through_the_graphs_that_were_measured(UNUSED_STATE)
{
	Snapshot *snapshot = profile(250);
	add_stack(snapshot, PROFILE_OFFCPU, "poll<main", 3000000);
	add_stack(snapshot, PROFILE_LEAKS, "malloc<main", 2048);
	stage_stack(snapshot, stage_probe(snapshot, "find"), "find<main", 7, 0);
	Console *console = showing(snapshot);
	for (const char *const *total = ARGV("3.00ms", "2.00KiB", "7 hits", "1.00k samples"); *total; total++) {
		stage_press(console, "v");
		assert_contains(selected(console), *total);
	}
}

static void a_deep_graph_starts_past_the_frames_that_all_stacks_share(UNUSED_STATE)
{
	GString *chain = g_string_new("tip");
	for (int depth = 60; depth > 0; depth--)
		g_string_append_printf(chain, "<level%d", depth);
	Snapshot *snapshot = stage_snapshot();
	add_stack(snapshot, PROFILE_CPU, keep(g_string_free(chain, FALSE), g_free), 5);
	Console *console = showing(snapshot);
	assert_matches(stage_screen(console), "▏tip (.|\n)*↓");
	stage_press(console, "g");
	assert_matches(stage_screen(console), "↑(.|\n)*▏level1 .*\n.*▏all");
	stage_resize(console, 40, 10);
	stage_press(console, "G");
	assert_contains(stage_screen(console), "▏tip");
}

static void a_baseline_gives_each_frame_its_former_share(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	console_set_baseline(console, profile(0));
	stage_press(console, "k k k");
	assert_matches(selected(console), "^render .*\n.*\\(50.0%\\).* baseline 66.\\d%");
}

static void matches_are_gone_through_in_both_directions(UNUSED_STATE)
{
	Console *console = showing(profile(250));
	stage_press(console, "/ 'r' Enter");
	for (const char *const *name = ARGV("parse", "parse", "render", "rare", "serve"); *name; name++) {
		stage_press(console, "n");
		assert_matches(selected(console), textf("^%s ", *name));
	}
	for (const char *const *name = ARGV("rare", "render", "parse", "parse", "serve"); *name; name++) {
		stage_press(console, "N");
		assert_matches(selected(console), textf("^%s ", *name));
	}
}

static Snapshot *many_stacks(void)
{
	Snapshot *snapshot = stage_snapshot();
	for (int i = 0; i < 5000; i++)
		add_stack(snapshot, PROFILE_CPU, textf("leaf%d<%s<main", i, i % 5 ? "read" : "write"), 1);
	return snapshot;
}

static void many_stacks_are_added_up_behind_the_keys(UNUSED_STATE)
{
	Console *console = showing(many_stacks());
	assert_non_null(errands_progress(console->view_errands));
	stage_press(console, "k Enter n Esc 5 i T T i");
	assert_matches(stage_screen(console), "▏read +80.0% ▏write +20.0%");
	stage_press(console, "/ 'leaf7' Enter");
	assert_contains(stage_screen(console), "matches 2.2%");
}

static void the_same_stacks_are_not_added_up_again(UNUSED_STATE)
{
	Snapshot *first = many_stacks();
	Console *console = showing(first);
	for (const char *const *keys = ARGV("5", "T"); *keys; keys++) {
		stage_press(console, *keys);
		stage_screen(console);
		Snapshot *idle = stage_snapshot();
		idle->profiles[PROFILE_CPU] = first->profiles[PROFILE_CPU];
		g_array_ref(idle->profiles[PROFILE_CPU].stacks);
		stage_publish(console, idle);
		assert_null(errands_progress(console->view_errands));
	}
	stage_publish(console, many_stacks());
	assert_non_null(errands_progress(console->view_errands));
}

static void an_empty_view_says_how_to_fill_it(UNUSED_STATE)
{
	Console *console = showing(stage_snapshot());
	stage_press(console, "k Enter n T i");
	assert_contains(stage_screen(console), "C samples where the CPU time goes.");
}

static void the_next_graph_is_never_that_of_detached_probes(UNUSED_STATE)
{
	Snapshot *snapshot = profile(250);
	Probe *probe = stage_probe(snapshot, "find");
	stage_stack(snapshot, probe, "find<main", 7, 0);
	probe->state = PROBE_DETACHED;
	Console *console = showing(snapshot);
	stage_press(console, "v");
	assert_matches(stage_screen(console), "CPU profile(.|\n)*Only detached probes");
	stage_press(console, ": 'graph stacks' Enter");
	assert_contains(selected(console), "7 hits");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(callees_rise_from_their_callers_as_wide_as_their_share),
		TEST(keys_follow_the_widest_callee_and_move_along_a_row),
		TEST(enter_zooms_and_escape_returns),
		TEST(order_selection_and_zoom_outlast_a_refresh),
		TEST(a_search_totals_its_matches_once_each),
		TEST(the_next_match_is_zoomed_to_if_it_is_too_narrow_to_see),
		TEST(inverted_callers_hang_from_the_functions_that_ran),
		TEST(the_table_counts_a_recursive_function_once),
		TEST(one_key_goes_through_the_graphs_that_were_measured),
		TEST(a_deep_graph_starts_past_the_frames_that_all_stacks_share),
		TEST(a_baseline_gives_each_frame_its_former_share),
		TEST(matches_are_gone_through_in_both_directions),
		TEST(many_stacks_are_added_up_behind_the_keys),
		TEST(the_same_stacks_are_not_added_up_again),
		TEST(an_empty_view_says_how_to_fill_it),
		TEST(the_next_graph_is_never_that_of_detached_probes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
