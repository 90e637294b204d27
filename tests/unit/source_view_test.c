/* The Source view on made-up results, as a saved session would give them. */
#include "tests/unit/stage.h"

#define MS UINT64_C(1000000)
#define SOURCE                                                                                               \
	"\xef\xbb\xbf"                                                                                           \
	"int serve(void)\r\n{\r\n\tquick();\r\n\tslow(); /* \x1b[2J \xff */\r\n}"

static Call call_on(uint32_t line, const char *file, const char *callee, uint64_t sum_ns)
{
	return (Call){callee,
	              "server",
	              callee,
	              .file = file,
	              .line = line,
	              .address = line,
	              .total = {.count = 10, .sum_ns = sum_ns}};
}

static Console *show_serve(const char *file, uint64_t built_ns)
{
	Console *console = stage_console(80, 24);
	Snapshot *snapshot = stage_snapshot();
	Probe *probe = stage_probe(snapshot, "serve");
	Call calls[] = {call_on(3, file, "quick", 10 * MS), call_on(4, file, "slow", 80 * MS)};
	Level levels[] = {
		{.id = 1,
	     .name = "serve",
	     .spec = probe->spec,
	     .module = "server",
	     .file = file,
	     .first_line = 1,
	     .last_line = 5,
	     .built_ns = built_ns,
	     .self = {.count = 10, .sum_ns = 10 * MS},
	     .calls = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Call)), calls, 2)},
		{.id = 2,
	     .parent = 1,
	     .call_address = 4,
	     .name = "slow",
	     .spec = "slow",
	     .module = "server",
	     .self = {.count = 4, .sum_ns = 32 * MS, .blocked_ns = 24 * MS}},
	};
	probe->inside = g_array_append_vals(levels_new(), levels, 2);
	stage_publish(console, snapshot);
	stage_press(console, "7");
	return console;
}

static void lines_show_their_share_and_the_slowest_is_selected(UNUSED_STATE)
{
	Console *console = show_serve(scratch_write("serve.c", SOURCE), UINT64_MAX);
	assert_matches(stage_selected_row(console), "10 80.0ms 8.00ms +80.0% .* 4     slow\\(\\); /\\* \\\\x1b");
	assert_matches(stage_screen(console), "10.0% .*\\(self");
	assert_matches(stage_screen(console), " 1 int serve\\(void\\) ");
	assert_lacks(stage_screen(console), "newer");
}

static void enter_descends_and_escape_climbs(UNUSED_STATE)
{
	Console *console = show_serve(scratch_write("serve.c", SOURCE), 0);
	stage_press(console, "Enter");
	assert_contains(stage_screen(console), "serve → slow");
	assert_matches(stage_screen(console), "4 calls of 8.00ms +running 25.0% +blocked 75.0%");
	stage_press(console, "Esc");
	assert_contains(stage_selected_row(console), "slow();");
	stage_press(console, "]");
	assert_contains(stage_selected_row(console), "quick();");
}

static void a_source_that_is_newer_than_the_binary_is_flagged(UNUSED_STATE)
{
	assert_contains(stage_screen(show_serve(scratch_write("serve.c", SOURCE), 1)), "newer than the binary");
}

static void calls_are_listed_until_a_map_finds_the_source(UNUSED_STATE)
{
	Console *console = show_serve("/build/src/serve.c", 0);
	assert_matches(stage_screen(console), "serve.c:3  quick(.|\n)*serve.c:4  slow");
	assert_contains(stage_screen(console), "No source at /build/src/serve.c");

	scratch_write("local/src/serve.c", SOURCE);
	stage_press(console, textf(": 'set source-map /bui=%s' Enter", scratch_path("local")));
	assert_lacks(stage_screen(console), "slow();");
	stage_press(console,
	            textf(": 'set source-map /other=/nowhere, /build/=%s' Enter", scratch_path("local")));
	assert_contains(stage_screen(console), "slow();");
	stage_press(console, ": 'set source-map /build' Enter");
	assert_contains(stage_screen(console), "BUILD-PATH=LOCAL-PATH");
}

static void a_device_is_not_read_as_source(UNUSED_STATE)
{
	assert_contains(stage_screen(show_serve("/dev/zero", 0)), "no regular file");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(lines_show_their_share_and_the_slowest_is_selected),
		TEST(enter_descends_and_escape_climbs),
		TEST(a_source_that_is_newer_than_the_binary_is_flagged),
		TEST(calls_are_listed_until_a_map_finds_the_source),
		TEST(a_device_is_not_read_as_source),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
