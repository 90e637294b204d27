/* Probes ranked by CPU samples, and the sorting that every table shares. */
#include "tests/unit/stage.h"

#include "tui/views/views.h"

static void add_samples(Snapshot *snapshot, const char *frames, uint64_t count)
{
	Profile *profile = &snapshot->profiles[PROFILE_CPU];
	profile->on = profile->automatic = true;
	profile->stacks = profile->stacks ?: stacks_new();
	g_array_append_vals(profile->stacks, &(Stack){stage_path(snapshot, frames), .count = count}, 1);
}

/* The snapshot has the store and the points of `former`, as a later one of the same target does. */
static Snapshot *sampled(Snapshot *former, uint64_t parsing, uint64_t hashing)
{
	Snapshot *snapshot = stage_snapshot();
	if (former) {
		store_unref(snapshot->store);
		g_ptr_array_unref(snapshot->catalogue);
		snapshot->store = store_ref(former->store);
		snapshot->catalogue = g_ptr_array_ref(former->catalogue);
	} else {
		stage_module(
			snapshot, "server",
			keep(g_strsplit("_start abandon hash main parse serve", " ", -1), (GDestroyNotify)g_strfreev));
	}
	add_samples(snapshot, "parse<parse<serve<main<_start", parsing);
	add_samples(snapshot, "hash<serve<main<_start", hashing);
	return snapshot;
}

static Console *showing(Snapshot *snapshot)
{
	Console *console = stage_console(160, 45);
	stage_publish(console, snapshot);
	return console;
}

static void functions_are_ranked_by_their_share_with_recursion_counted_once(UNUSED_STATE)
{
	Console *console = showing(sampled(NULL, 30, 70));
	assert_matches(stage_screen(console),
	               "○ serve +100% +0% .*\n│ ○ main +100% .*\n│ ○ hash +70% +70% .*\n"
	               "│ ○ parse +30% +30% .*\n│ ○ _start +100% .*\n│ ○ abandon +server ");
	stage_press(console, "j j");
	assert_matches(stage_screen(console), "CPU, through hash(.|\n)* 70 +100% .*serve→hash");
	assert_lacks(stage_screen(console), "→parse");
}

static void rows_hold_still_while_the_user_moves_among_them(UNUSED_STATE)
{
	Snapshot *first = sampled(NULL, 30, 70);
	Console *console = showing(first);
	stage_press(console, "j j");
	stage_publish(console, sampled(first, 160, 40));
	assert_matches(stage_screen(console), "○ hash +20% .*\n│ ○ parse +80% ");
	console_pane(console, &probes_view)->moved_us -= (gint64)60 * G_USEC_PER_SEC;
	stage_publish(console, sampled(first, 240, 60));
	assert_matches(stage_screen(console), "○ parse +80% .*\n│ ○ hash +20% ");
	assert_contains(stage_selected_row(console), "hash");
}

static void generated_code_is_ranked_but_never_attached_by_its_name(UNUSED_STATE)
{
	Snapshot *snapshot = sampled(NULL, 10, 10);
	const Frame *frame = store_frame(snapshot->store, &(Frame){.function = "*parse"});
	const Path *path = store_path(snapshot->store, &(Path){.depth = 1, .frames = &frame});
	g_array_append_vals(snapshot->profiles[PROFILE_CPU].stacks, &(Stack){path, .count = 80}, 1);
	Console *console = showing(snapshot);
	assert_matches(stage_selected_row(console), "✗ \\*parse +80% +80% ");
	assert_contains(stage_screen(console), "CPU, through *parse");
	assert_null(pane_selected_id(console_active_pane(console)));
	stage_press(console, "2");
	assert_null(pane_selected_id(console_active_pane(console)));
}

static void probes_sort_by_key_by_click_and_by_name(UNUSED_STATE)
{
	Console *console = showing(sampled(NULL, 30, 70));
	stage_press(console, "o");
	assert_matches(stage_screen(console), "▾self.*\n│ ○ hash .*\n│ ○ parse ");
	stage_click(console, "name");
	assert_matches(stage_screen(console), "name▴.*\n│ ○ _start .*\n│ ○ abandon ");
	stage_click(console, "name");
	assert_matches(stage_screen(console), "name▾.*\n│ ○ serve .*\n│ ○ parse ");
	stage_press(console, ": 'sort size' Enter");
	assert_contains(stage_screen(console), "no column \"size\"; it has name, cpu, self, where");
}

static void keys_follow_the_order_of_a_sorted_table(UNUSED_STATE)
{
	Console *console = showing(sampled(NULL, 70, 30));
	stage_press(console, "2");
	assert_contains(stage_selected_row(console), "→parse");
	stage_press(console, "R");
	assert_contains(stage_selected_row(console), "→hash");
	stage_press(console, "j");
	assert_contains(stage_selected_row(console), "→parse");
	stage_press(console, "g Enter");
	assert_contains(stage_screen(console), "30 sampled");
}

static void among_many_probes_the_hot_lead_and_the_quiet_fold(UNUSED_STATE)
{
	enum {
		PROBES = 293
	};
	Snapshot *snapshot = stage_snapshot();
	const char **names = keep(g_new0(const char *, PROBES + 1), g_free);
	for (int i = 0; i < PROBES; i++) {
		names[i] = textf("vfs_%03d", i);
		stage_probe(snapshot, names[i])->hits = i == 200 || i == 280 ? i : 0;
	}
	stage_module(snapshot, "server", names);
	Console *console = showing(snapshot);
	const char *folded = "all attached.*\n│ ● vfs_280 .*\n│ ● vfs_200 .*\n│ ▸ 291 without hits.*\n│  ";
	assert_matches(stage_screen(console), folded);
	stage_press(console, "/ 'vfs_*' Enter");
	assert_matches(stage_screen(console), folded);
	stage_press(console, "G Enter");
	assert_matches(stage_screen(console), "● vfs_200 .*\n│ ● vfs_000 ");
	stage_press(console, "Esc / 'vfs_007' Enter");
	assert_contains(stage_selected_row(console), "vfs_007");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(functions_are_ranked_by_their_share_with_recursion_counted_once),
		TEST(rows_hold_still_while_the_user_moves_among_them),
		TEST(generated_code_is_ranked_but_never_attached_by_its_name),
		TEST(probes_sort_by_key_by_click_and_by_name),
		TEST(keys_follow_the_order_of_a_sorted_table),
		TEST(among_many_probes_the_hot_lead_and_the_quiet_fold),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
