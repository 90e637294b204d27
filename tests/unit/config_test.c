#include "tests/unit/stage.h"

#include "engine/system/arrays.h"
#include "tui/config.h"
#include "tui/core/keymap.h"
#include "tui/views/arrangement.h"
#include "tui/views/views.h"

static Console *configured_by(const char *text, size_t length)
{
	Console *console = stage_console(200, 40);
	config_apply(console, text, length, "config");
	return console;
}

static const char *said(const Console *console)
{
	const char *all = "";
	ARRAY_FOREACH (const Message, message, console->messages)
		all = textf("%s%s\n", all, message->text);
	return all;
}

static void a_file_as_people_save_it_means_the_same(UNUSED_STATE)
{
	static const char *const texts[] = {
		"set interval 5\nbind x detach-all\n",
		"set interval 5\r\nbind x detach-all",
		"set interval 5\rbind x detach-all\r",
		"\xef\xbb\xbfset interval 5\nbind x detach-all\n",
		"# caf\xe9\n\n\t set\tinterval  5  # seconds\n  bind x\u00a0detach-all #all\n",
		"Set Interval = 5s\n:bind 'x' \":Detach-All\"\n",
		"set interval=\"5\"\nbind x quit\nbind x detach-all\n",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		Console *console = configured_by(texts[i], strlen(texts[i]));
		assert_string_equal(said(console), "");
		assert_int_equal(console->settings.interval_ns, 5000000000);
		assert_string_equal(keymap_lookup(console->keymap, &probes_view, 'x'), "detach-all");
		scope_end(NULL);
	}
}

static void a_bad_line_is_reported_with_its_number_and_the_rest_applies(UNUSED_STATE)
{
	const char text[] =
		"set interval 0,5\r\n\r\nexplode\r\ntarget -- rm -r x\r\nset\0mouse\r\nbind # help\r\n";
	Console *console = configured_by(text, sizeof text - 1);
	assert_matches(said(console), "\\ALine 1 of config: .*\"0,5\".*\nLine 3 .*explode.*\nLine 4 .*target "
	                              "cannot be run.*\nLine 5 .*NUL.*\n\\z");
	assert_string_equal(keymap_lookup(console->keymap, NULL, '#'), "help");
	assert_matches(stage_screen(console), "Line 1 (.|\n)*Line 5 ");
}

static void utf16_is_named(UNUSED_STATE)
{
	assert_contains(said(configured_by("\xff\xfes\0e\0t\0", 8)), "UTF-16");
}

static void the_sample_applies(UNUSED_STATE)
{
	const char *text = file_text(source_path("tests/fuzz/config/sample"));
	Console *console = configured_by(text, strlen(text));
	assert_string_equal(said(console), "");
	assert_true(console->settings.max_overhead == 0.1);
	assert_int_equal(theme_background(), BACKGROUND_LIGHT);
	assert_string_equal(keymap_lookup(console->keymap, &stacks_view, CONTROL_KEY('t')), "tree on");
	assert_null(keymap_lookup(console->keymap, &probes_view, CONTROL_KEY('t')));
	assert_null(keymap_lookup(console->keymap, &probes_view, 'D'));
}

static void damaged_samples_give_only_numbered_messages(UNUSED_STATE)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	for (int round = 0; round < 300; round++) {
		g_autoptr(GString) text = g_string_new(file_text(source_path("tests/fuzz/config/sample")));
		for (int i = 0; i < 6; i++)
			text->str[g_rand_int_range(random, 0, (int)text->len)] = (char)g_rand_int(random);
		Console *console = configured_by(text->str, text->len);
		ARRAY_FOREACH (const Message, message, console->messages) {
			assert_true(g_utf8_validate(message->text, -1, NULL));
			assert_true(message->level == NOTICE_INFO || g_str_has_prefix(message->text, "Line "));
		}
		scope_end(NULL);
	}
}

static Console *with_two_probes(void)
{
	Console *console = stage_console(120, 30);
	Snapshot *snapshot = stage_snapshot();
	stage_stack(snapshot, stage_probe(snapshot, "proc_a"), "proc_a<main", 9, 9);
	stage_stack(snapshot, stage_probe(snapshot, "proc_b"), "proc_b<serve<main", 5, 5);
	stage_publish(console, snapshot);
	return console;
}

static void an_arrangement_brings_back_the_same_screen(UNUSED_STATE)
{
	Console *first = with_two_probes();
	stage_press(first, "/ 'proc' Enter j 2 T w z");
	g_autofree char *screen = g_strdup(stage_screen(first));
	g_autoptr(GHashTable) arrangement = arrangement_capture(first);
	scope_end(NULL);

	Console *second = with_two_probes();
	arrangement_restore(second, arrangement);
	assert_contains(screen, "└ serve");
	assert_string_equal(stage_screen(second), screen);
	stage_press(second, "1");
	assert_contains(stage_screen(second), "/proc ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_file_as_people_save_it_means_the_same),
		TEST(a_bad_line_is_reported_with_its_number_and_the_rest_applies),
		TEST(utf16_is_named),
		TEST(the_sample_applies),
		TEST(damaged_samples_give_only_numbered_messages),
		TEST(an_arrangement_brings_back_the_same_screen),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
