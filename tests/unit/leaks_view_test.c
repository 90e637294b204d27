#include "engine/results/own_code.h"
#include "tests/unit/stage.h"

static GArray *add_blocks(GArray *stacks, Stack stack)
{
	return g_array_append_vals(stacks ?: g_array_new(false, false, sizeof(Stack)), &stack, 1);
}

static Snapshot *leaking(uint64_t in_cache)
{
	Snapshot *snapshot = stage_snapshot();
	GArray *stacks = add_blocks(NULL, (Stack){stage_path(snapshot, "malloc<xmalloc:9<fill_cache:40<main:90"),
	                                          3, in_cache, 0, -1024, 90e9});
	add_blocks(stacks, (Stack){stage_path(snapshot, "calloc<serve:71<main:95"), 20, 2048, 5, 512, 4e9});
	snapshot->profiles[PROFILE_LEAKS] = (Profile){.on = true, .stacks = stacks};
	snapshot->heap = (Heap){"libc.so.6",         .allocations = 123,       .frees = 100,
	                        .older_frees = 7,    .recent_allocations = 40, .recent_frees = 30,
	                        .recent_bytes = -512};
	return snapshot;
}

static Console *showing(Snapshot *snapshot)
{
	Console *console = stage_console(80, 24);
	stage_publish(console, snapshot);
	stage_press(console, "6");
	return console;
}

static void rows_are_headed_by_the_users_own_code(UNUSED_STATE)
{
	const char *screen = stage_screen(showing(leaking(6144)));
	assert_contains(screen, "8.00KiB in 23 blocks");
	assert_matches(screen, "6.00KiB +3 -1.00KiB +90.0s main→fill_cache +server.c:40 .*\n"
	                       ".*2.00KiB +20 +\\+512B +4.00s main→serve +server.c:71 ");
	assert_matches(screen, "123 allocations, 20.0/s +100 frees, 15.0/s +-512B in the last 2 s");
}

static void the_window_puts_what_grows_first(UNUSED_STATE)
{
	Console *console = showing(leaking(6144));
	stage_press(console, "w");
	assert_contains(stage_selected_row(console), "serve");
}

static void a_mark_hides_older_blocks_in_both_views(UNUSED_STATE)
{
	Snapshot *snapshot = leaking(6144);
	snapshot->heap.marked_ns = 1;
	snapshot->heap.since_mark =
		add_blocks(NULL, (Stack){stage_path(snapshot, "calloc<serve:71<main:95"), .count = 5, .weight = 512});
	Console *console = showing(snapshot);
	assert_matches(stage_screen(console), "512B in 5 blocks +since the mark");
	assert_lacks(stage_screen(console), "fill_cache");
	stage_press(console, "5");
	assert_matches(stage_screen(console), "since the mark(.|\n)*total 512B");
}

static void a_search_finds_any_frame_and_enter_opens_the_stack(UNUSED_STATE)
{
	Console *console = showing(leaking(6144));
	stage_press(console, "/ 'calloc' Enter Enter");
	assert_matches(stage_screen(console), "2048 bytes in 20 blocks(.|\n)*server.c:95");
}

static void a_baseline_shows_how_each_stack_changed(UNUSED_STATE)
{
	Console *console = showing(leaking(6144));
	console_set_baseline(console, leaking(4096));
	assert_contains(stage_selected_row(console), "+50%");
}

static const char *head_of(const Frame *frames)
{
	const Frame *pointers[8];
	Path path = {.frames = pointers};
	for (; frames->function; frames++)
		pointers[path.depth++] = frames;
	return pointers[path_first_own_frame(&path, &(Target){.path = "/bin/app"})]->function;
}

#define FRAMES(...) ((const Frame[]){{.function = "malloc", .module = "libc.so.6"}, __VA_ARGS__, {0}})
#define IN(name, where, source)                                                                              \
	{                                                                                                        \
		.function = (name), .module = (where), .file = (source)                                              \
	}

static void runtimes_headers_and_wrappers_are_not_the_users_code(UNUSED_STATE)
{
	assert_string_equal(
		head_of(FRAMES(IN("getline", "libc.so.6", "libio/getline.c"), IN("app+0x10", "app", NULL))),
		"app+0x10");
	assert_string_equal(
		head_of(FRAMES(IN("allocate", "app", "/usr/include/c++/12/vector"), IN("grow", "app", "a.cc"))),
		"grow");
	assert_string_equal(
		head_of(FRAMES(IN("SSL_new", "libssl.so.3", NULL), IN("greet", "libmine.so", "mine.c"))), "greet");
	assert_string_equal(
		head_of(FRAMES(IN("zmalloc", "app", NULL), IN("by_malloc", "app", NULL), IN("main", "app", NULL))),
		"by_malloc");
	assert_string_equal(head_of(FRAMES(IN("strdup", "libc.so.6", NULL), IN("work", "libssl.so.3", NULL))),
	                    "work");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(rows_are_headed_by_the_users_own_code),
		TEST(the_window_puts_what_grows_first),
		TEST(a_mark_hides_older_blocks_in_both_views),
		TEST(a_search_finds_any_frame_and_enter_opens_the_stack),
		TEST(a_baseline_shows_how_each_stack_changed),
		TEST(runtimes_headers_and_wrappers_are_not_the_users_code),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
