/* Folding kernel, library and runtime frames, and recursion. */
#include "engine/results/ranking.h"
#include "tests/unit/stage.h"
#include "tui/views/arrangement.h"

/* From "leaf<caller@libz.so.1<k:vfs_read", innermost first. */
static void add_stack(Snapshot *snapshot, GArray **stacks, const char *chain, uint64_t count)
{
	g_auto(GStrv) names = g_strsplit(chain, "<", -1);
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	for (char **name = names; *name; name++) {
		Frame frame = {text_match(*name, "^(?:k:)?([^@]*)"), text_match(*name, "@(.*)") ?: "server",
		               .kernel = g_str_has_prefix(*name, "k:")};
		g_ptr_array_add(frames, (void *)store_frame(snapshot->store, &frame));
	}
	Path path = {.depth = frames->len, .frames = (const Frame *const *)frames->pdata};
	*stacks = g_array_append_vals(*stacks ?: stacks_new(),
	                              &(Stack){store_path(snapshot->store, &path), count, .weight = count}, 1);
}

/* The first path has 30 hits, the next 20 and the next 10. */
static Console *folded(const char *const *chains)
{
	Console *console = stage_console(160, 24);
	Snapshot *snapshot = stage_snapshot();
	Probe *probe = stage_probe(snapshot, "leaf");
	for (uint64_t count = 30; *chains; chains++, count -= 10)
		add_stack(snapshot, &probe->stacks, *chains, count);
	stage_publish(console, snapshot);
	stage_press(console, "2 z F");
	return console;
}

static void paths_that_become_equal_are_added_up(UNUSED_STATE)
{
	Console *console = folded(ARGV("leaf<work<std::__invoke<start_thread@libc.so.6<clone3@libc.so.6",
	                               "leaf<work<void std::rt::lang_start(int)<__libc_start_main<_start",
	                               "leaf<work<runtime.main<runtime.goexit"));
	assert_matches(stage_selected_row(console), " 60 +100% .* \\[runtime\\]→work→leaf$");
	assert_contains(stage_screen(console), " folded ");
	stage_press(console, "Enter");
	assert_contains(stage_screen(console), "start_thread");
	stage_press(console, "Esc F");
	assert_matches(stage_selected_row(console), " 30 .* clone3→start_thread→std::__invoke→work→leaf$");
}

static void the_probed_function_the_system_call_and_the_way_out_stay(UNUSED_STATE)
{
	assert_matches(
		stage_screen(folded(ARGV("k:ext4_sync<k:vfs_fsync<k:do_fsync<k:__x64_sys_fsync<k:do_syscall_64<k:"
	                             "entry_SYSCALL_64<fsync@libc.so.6<save",
	                             "memcpy@libc.so.6<fill@libz.so.1<scan@libz.so.1<deflate@libz.so.1<pack"))),
		" save→fsync→\\[kernel\\]→__x64_sys_fsync→\\[kernel\\]→ext4_sync .*\n.* "
		"pack→deflate→\\[libz.so.1\\]→memcpy ");
}

static void recursion_of_any_depth_is_one_fold(UNUSED_STATE)
{
	assert_matches(
		stage_selected_row(folded(ARGV("leaf<eval<eval<main", "leaf<eval<apply<eval<apply<eval<main"))),
		" 50 .* main→eval→\\[recursion\\]→leaf$");
	assert_matches(stage_selected_row(folded(ARGV("leaf<leaf<leaf<leaf<main", "leaf<leaf<main"))),
	               " 50 .* main→leaf→\\[recursion\\]→leaf$");
}

static void what_a_search_finds_stays(UNUSED_STATE)
{
	Console *console =
		folded(ARGV("leaf<msort@libc.so.6<qsort@libc.so.6<main", "leaf<bsearch@libc.so.6<main"));
	stage_press(console, "/ 'qsort' Enter");
	assert_matches(stage_selected_row(console), " 30 +60.0% .* main→qsort→\\[runtime\\]→leaf$");
}

static void the_function_that_samples_pass_through_stays(UNUSED_STATE)
{
	g_autoptr(GArray) stacks = NULL;
	add_stack(stage_snapshot(), &stacks, "compare<msort@libc.so.6<qsort@libc.so.6<main", 1);
	g_auto(Query) query = query_of_stacks(stacks, NULL, &(GraphRequest){GRAPH_PROFILE, .through = "qsort"});
	query_fold(&query);
	g_autoptr(Ranking) ranking = ranking_new(&query);
	const Path *path = g_array_index(ranking->paths, RankedPath, 0).sum.path;
	assert_string_equal(path->frames[1]->function, "[runtime]");
	assert_string_equal(path->frames[2]->function, "qsort");
}

static void a_graph_of_waits_ends_in_what_waits(UNUSED_STATE)
{
	Console *console = stage_console(80, 24);
	Snapshot *snapshot = stage_snapshot();
	add_stack(
		snapshot, &snapshot->profiles[PROFILE_OFFCPU].stacks,
		"k:__schedule<k:schedule<k:pipe_read<k:vfs_read<k:__x64_sys_read<k:do_syscall_64<read@libc.so.6<main",
		5);
	stage_publish(console, snapshot);
	stage_press(console, "5 F");
	assert_matches(stage_screen(console),
	               "▏\\[kernel\\] .*\n.*▏pipe_read .*\n.*▏\\[kernel\\] .*\n.*▏__x64_sys_read .*\n"
	               ".*▏\\[kernel\\] .*\n.*▏read .*\n.*▏main ");
}

static void the_setting_holds_until_a_session_says_otherwise(UNUSED_STATE)
{
	Console *console = folded(ARGV("leaf<main<_start"));
	g_autoptr(GHashTable) saved = arrangement_capture(console);
	stage_press(console, ": 'set fold off' Enter");
	assert_contains(stage_selected_row(console), "_start→main");
	arrangement_restore(console, saved);
	assert_contains(stage_selected_row(console), "[runtime]→main");
	g_hash_table_remove(saved, "fold");
	arrangement_restore(console, saved);
	assert_contains(stage_selected_row(console), "[runtime]→main");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(paths_that_become_equal_are_added_up),
		TEST(the_probed_function_the_system_call_and_the_way_out_stay),
		TEST(recursion_of_any_depth_is_one_fold),
		TEST(what_a_search_finds_stays),
		TEST(the_function_that_samples_pass_through_stays),
		TEST(a_graph_of_waits_ends_in_what_waits),
		TEST(the_setting_holds_until_a_session_says_otherwise),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
