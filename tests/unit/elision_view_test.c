/* Paths that do not fit their rows. */
#include "tests/unit/stage.h"
#include "tui/views/views.h"

#define SEEDS 12
#define PATHS 14
#define DEPTH_MAX 24

/* Short, long and alike for most of their length; overloads, instances, namesakes, lines and wide characters.
 */
static const Frame FRAMES[] = {
	{"f", .module = "server"},
	{"serve", "server", "a.c", "a.c:serve", .line = 7},
	{"serve", "server", "b.c", "b.c:serve", .line = 7},
	{"serve", "server", "b.c", "b.c:serve", .line = 9},
	{"link_path_walk", .module = "server"},
	{"a_name_that_is_longer_than_a_narrow_pane_is_wide_one", .module = "server"},
	{"a_name_that_is_longer_than_a_narrow_pane_is_wide_two", .module = "server"},
	{"db::Table::find(int)", .module = "server"},
	{"db::Table::find(char const*)", .module = "server"},
	{"db::Index<std::pair<int, long> >::insert(int)", .module = "server"},
	{"db::Index<std::pair<int, char> >::insert(int)", .module = "server"},
	{"検索する", .module = "server"},
};

/* Each is an earlier one with a frame changed, added or removed, so that they have much in common. */
static GArray *random_stacks(Snapshot *snapshot, guint32 seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *stacks = keep(stacks_new(), (GDestroyNotify)g_array_unref);
	while (stacks->len < PATHS) {
		g_autoptr(GPtrArray) frames = g_ptr_array_new();
		const Path *model =
			stacks->len ? g_array_index(stacks, Stack, g_rand_int(random) % stacks->len).path : NULL;
		for (uint32_t i = 0; model && i < model->depth; i++)
			g_ptr_array_add(frames, (void *)model->frames[i]);
		if (frames->len > 1 && g_rand_boolean(random))
			g_ptr_array_remove_index(frames, g_rand_int(random) % frames->len);
		for (guint more = model ? g_rand_int(random) % 2 : 1 + g_rand_int(random) % DEPTH_MAX; more > 0;
		     more--)
			g_ptr_array_insert(
				frames, g_rand_int_range(random, 0, (int)frames->len + 1),
				(void *)store_frame(snapshot->store, &FRAMES[g_rand_int(random) % G_N_ELEMENTS(FRAMES)]));
		const Path *path =
			store_path(snapshot->store, &(Path){g_rand_int(random) % 9 ? NULL : "cut", .depth = frames->len,
		                                        .frames = (const Frame *const *)frames->pdata});
		if (g_hash_table_add(seen, (void *)path))
			g_array_append_vals(stacks, &(Stack){path, 1, .weight = 1}, 1);
	}
	return stacks;
}

/* All figures are equal, so only its path can tell a row from another. */
static void assert_rows_differ(Console *console, guint32 seed)
{
	g_auto(GStrv) lines = g_strsplit(stage_screen(console), "\n", -1);
	const Pane *pane = console_active_pane(console);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	assert_in_range(pane->rows, 2, pane->list.height);
	for (size_t row = 0; row < pane->rows; row++)
		if (!g_hash_table_add(seen, lines[pane->list.y + row]))
			fail_test("with seed %u, two rows are the same:\n%s", seed, stage_screen(console));
}

static void no_two_rows_of_any_list_read_the_same_at_any_width(UNUSED_STATE)
{
	for (guint32 seed = 1; seed <= SEEDS; seed++) {
		Snapshot *snapshot = stage_snapshot();
		GArray *stacks = random_stacks(snapshot, seed);
		Probe *probe = stage_probe(snapshot, "f");
		probe->stacks = g_array_ref(stacks);
		probe->open = g_array_ref(stacks);
		probe->end = "g";
		snapshot->profiles[PROFILE_LEAKS] = (Profile){.on = true, .stacks = g_array_ref(stacks)};
		Console *console = stage_console(80, 24);
		stage_publish(console, snapshot);
		for (const char *const *keys = ARGV("2 z", "x", ": 'open-spans' Enter", "6", "Left"); *keys; keys++) {
			stage_press(console, *keys);
			for (int columns = 40 + (int)seed - 1; columns < 160; columns += SEEDS) {
				stage_resize(console, columns, 24);
				assert_rows_differ(console, seed);
			}
		}
	}
}

static const char *listed(int columns, const char *const *paths)
{
	Console *console = stage_console(columns, 24);
	Snapshot *snapshot = stage_snapshot();
	Probe *probe = stage_probe(snapshot, "f");
	for (uint64_t count = 99; *paths; paths++)
		stage_stack(snapshot, probe, *paths, count--, 0);
	stage_publish(console, snapshot);
	stage_press(console, "2 z");
	return stage_screen(console);
}

#define WALK "proc_pid_permission<inode_permission<link_path_walk<path_lookupat<filename_lookup<"

static void what_paths_share_gives_way_to_where_they_differ(UNUSED_STATE)
{
	const char *screen =
		listed(80, ARGV(WALK "vfs_statx<do_syscall_64<main", WALK "do_readlinkat<do_syscall_64<main",
	                    WALK "do_faccessat<do_syscall_64<main"));
	assert_matches(screen, "…→vfs_statx→….*→proc_pid_permission "
	                       ".*\n.*…→do_readlinkat→….*→proc_pid_permission .*\n.*…→do_faccessat→…");
	assert_lacks(screen, "#");
}

static void names_that_are_alike_show_their_difference(UNUSED_STATE)
{
	assert_matches(listed(80, ARGV("f<g<g<g<main", "f<g<g<g<g<main")), "main→g×3→f .*\n.*main→g×4→f ");
	assert_matches(listed(80, ARGV("f<find(int)<main", "f<find(long)<main")),
	               "main→find\\(int\\)→f .*\n.*main→find\\(long\\)→f ");
	assert_matches(listed(40, ARGV("f<a_name_that_is_longer_than_the_pane_one",
	                               "f<a_name_that_is_longer_than_the_pane_two")),
	               "….*pane_one→f .*\n.*….*pane_two→f ");
}

static void a_number_tells_apart_what_nothing_else_can(UNUSED_STATE)
{
	const char *paths[] = {"f<again<more<again<more<again<main", [7] = NULL};
	for (int i = 1; i < 7; i++)
		paths[i] = textf("f<again<more%s", paths[i - 1] + 1);
	assert_matches(listed(40, paths), " 95 .*main→.* #5 .*\n.* 94 .*main→.* #6 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(no_two_rows_of_any_list_read_the_same_at_any_width),
		TEST(what_paths_share_gives_way_to_where_they_differ),
		TEST(names_that_are_alike_show_their_difference),
		TEST(a_number_tells_apart_what_nothing_else_can),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
