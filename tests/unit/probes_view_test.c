#include "tests/unit/stage.h"
#include "tui/views/probing.h"

#include "tui/core/command.h"

static Snapshot *catalogue(void)
{
	Snapshot *snapshot = stage_snapshot();
	stage_module(snapshot, "server",
	             ARGV("addDict", "deferIncomingTask", "dictFind", "dictFindEntry", "main",
	                  "net::Panel::find(int)", "proc_a", "proc_b", "predict", "walk(dict*)"));
	Point *libc = (Point *)stage_module(snapshot, "libc.so.6", ARGV("dict", "malloc", "proc_c"))->points;
	libc[1].aliases = keep(g_strsplit("__libc_grab", " ", -1), (GDestroyNotify)g_strfreev);
	libc[1].signature = "void *malloc(size_t bytes)";
	libc[1].file = "./malloc/malloc.c";
	libc[1].line = 3287;
	return snapshot;
}

static Console *browsing(Snapshot *snapshot)
{
	Console *console = stage_console(160, 45);
	stage_publish(console, snapshot);
	return console;
}

static const char *listed_names(Console *console)
{
	GString *names = g_string_new(NULL);
	g_auto(GStrv) lines = g_strsplit(stage_screen(console), "\n", -1);
	for (char **line = lines; *line; line++) {
		const char *name = text_match(*line, "^│ [○●◆✗] (\\S+)");
		if (name)
			g_string_append_printf(names, "%s%s", names->len ? " " : "", name);
	}
	return keep(g_string_free(names, false), g_free);
}

static const char *found_by(const char *query)
{
	Console *console = browsing(catalogue());
	stage_press(console, textf("/ '%s'", query));
	const char *names = listed_names(console);
	stage_press(console, "Enter");
	return names;
}

static void the_best_match_comes_first(UNUSED_STATE)
{
	assert_string_equal(found_by("dict"), "dict dictFind dictFindEntry addDict predict");
}

static void initials_rank_above_other_letters(UNUSED_STATE)
{
	assert_string_equal(found_by("dfe"), "dictFindEntry deferIncomingTask");
}

static void a_name_with_letters_left_out_matches(UNUSED_STATE)
{
	assert_string_equal(found_by("dctfnd"), "dictFind dictFindEntry");
}

static void a_method_is_found_without_its_scope(UNUSED_STATE)
{
	assert_matches(found_by("find"), "^net::Panel::find\\(int\\) dictFind ");
}

static void a_glob_matches_whole_names(UNUSED_STATE)
{
	assert_string_equal(found_by("proc_*"), "proc_a proc_b proc_c");
}

static void a_glob_takes_brackets_and_ignores_parameters(UNUSED_STATE)
{
	assert_string_equal(found_by("*[fF]in?"), "dictFind net::Panel::find(int)");
}

static void a_bracket_brings_in_the_parameters(UNUSED_STATE)
{
	assert_string_equal(found_by("(dict*"), "walk(dict*)");
}

static void a_module_narrows_the_search(UNUSED_STATE)
{
	assert_string_equal(found_by("libc:proc"), "proc_c");
}

static void an_alias_finds_its_function(UNUSED_STATE)
{
	assert_string_equal(found_by("libc_grab"), "malloc");
}

static void a_file_finds_its_functions(UNUSED_STATE)
{
	assert_string_equal(found_by("malloc.c"), "malloc");
}

static void enter_keeps_the_filter_and_esc_clears_it(UNUSED_STATE)
{
	Console *console = browsing(catalogue());
	stage_press(console, "/ 'mall' Enter");
	assert_matches(stage_selected_row(console), "malloc +malloc.c:3287");
	assert_matches(stage_screen(console), "/mall +1 of 13(.|\n)*void \\*malloc\\(size_t bytes\\)");
	stage_press(console, "Esc");
	assert_contains(stage_screen(console), "13 points");
}

static void the_runtime_s_functions_end_their_module(UNUSED_STATE)
{
	Snapshot *snapshot = stage_snapshot();
	stage_module(snapshot, "server", ARGV("_init", "frame_dummy", "main"));
	stage_module(snapshot, "libc.so.6", ARGV("_exit", "malloc"));
	assert_string_equal(listed_names(browsing(snapshot)), "main _init frame_dummy malloc _exit");
}

static void probes_lead_the_list_once(UNUSED_STATE)
{
	Snapshot *snapshot = catalogue();
	stage_probe(snapshot, "proc_b")->hits = 9;
	stage_probe(snapshot, "main")->hits = 1;
	assert_matches(listed_names(browsing(snapshot)),
	               "^all proc_b main addDict .*Entry net\\S+ proc_a predict ");
}

static void a_point_attached_further_down_keeps_its_place(UNUSED_STATE)
{
	Console *console = browsing(catalogue());
	stage_press(console, "j j j j");
	Snapshot *snapshot = catalogue();
	stage_probe(snapshot, "main");
	stage_publish(console, snapshot);
	assert_contains(stage_selected_row(console), "● main");
	assert_contains(listed_names(console), "dictFindEntry main net");
	stage_press(console, "g");
	assert_contains(stage_selected_row(console), "● main");
}

static void a_probe_outside_the_catalogue_has_a_row_with_its_reason(UNUSED_STATE)
{
	Snapshot *snapshot = catalogue();
	Probe *probe = stage_probe(snapshot, "gone");
	probe->state = PROBE_FAILED;
	probe->note = "No function is called gone.";
	Console *console = browsing(snapshot);
	assert_matches(stage_selected_row(console), "✗ gone .*failed");
	assert_contains(stage_screen(console), probe->note);
	stage_press(console, "/ 'gon'");
	assert_string_equal(listed_names(console), "gone");
}

static void a_stripped_executable_says_what_would_help(UNUSED_STATE)
{
	Snapshot *snapshot = stage_snapshot();
	stage_module(snapshot, "server", (const char *[]){NULL})->advice =
		"server is stripped; install server-dbgsym.";
	stage_module(snapshot, "libc.so.6", ARGV("malloc"));
	Console *console = stage_console(80, 24);
	stage_publish(console, snapshot);
	assert_contains(stage_screen(console), "server is stripped; install server-dbgsym.");
}

static void the_kernel_s_points_are_a_prefix_away(UNUSED_STATE)
{
	Snapshot *snapshot = catalogue();
	((Point *)stage_module(snapshot, "vmlinux", ARGV("proc_read"))->points)->kind = POINT_KERNEL_FUNCTION;
	Console *console = browsing(snapshot);
	assert_lacks(listed_names(console), "proc_read");
	stage_press(console, "/ 'k:proc' Enter");
	assert_string_equal(listed_names(console), "proc_read");
}

static void attaching_over_a_thousand_kernel_points_is_asked_about(UNUSED_STATE)
{
	const char *names[1002] = {NULL};
	for (size_t i = 0; i + 1 < G_N_ELEMENTS(names); i++)
		names[i] = textf("call%zu", i);
	Snapshot *snapshot = catalogue();
	Point *points = (Point *)stage_module(snapshot, "k", names)->points;
	for (size_t i = 0; names[i]; i++)
		points[i].kind = POINT_KERNEL_FUNCTION;
	Console *console = browsing(snapshot);
	stage_press(console, "/ 'k:call*' Enter");

	/* Directly, since a key would be refused for want of an engine. */
	const char *argument;
	assert_true(command_find(console, "attach-all", &argument, NULL)->run(console, "", NULL));
	stage_press(console, "j");
	assert_matches(stage_screen(console), "Attach to all 1001 points.*\\(y/n\\)");
	stage_press(console, "n");
	assert_contains(stage_screen(console), "q quit");
}

static void costs_add_up_and_a_paused_probe_says_how_to_resume(UNUSED_STATE)
{
	Snapshot *snapshot = catalogue();
	stage_probe(snapshot, "proc_a")->cost = 0.012;
	stage_probe(snapshot, "proc_b")->cost = 0.006;
	Probe *paused = stage_probe(snapshot, "main");
	paused->state = PROBE_PAUSED;
	paused->note = "It cost 61% of a CPU.";
	Console *console = browsing(snapshot);
	stage_press(console, "j");
	assert_matches(stage_screen(console), "2 attached +1 paused .* cost 1.80% (.|\n)* proc_a .* 1.20% ");
	assert_matches(stage_screen(console), "It cost 61% of a CPU.*\n.*Space resumes it");
}

static const char *why_nothing_is_selected(const char *progress)
{
	Snapshot *snapshot = catalogue();
	snapshot->progress = progress;
	Console *console = browsing(snapshot);
	g_autoptr(GError) error = NULL;
	stage_press(console, "/ 'not_listed_yet' Enter");
	assert_null(probing_selected_point(console, &error));
	return textf("%s", error->message);
}

static void a_key_that_comes_before_the_points_says_that_they_are_being_read(UNUSED_STATE)
{
	assert_contains(why_nothing_is_selected("reading the symbols of server"), "still being read");
	assert_contains(why_nothing_is_selected(NULL), "Select a function first");
}

static void clicks_select_rows_and_run_hints(UNUSED_STATE)
{
	Console *console = browsing(catalogue());
	stage_click(console, "proc_b");
	assert_contains(stage_selected_row(console), "proc_b");
	stage_click(console, "? help");
	assert_contains(stage_screen(console), "attach-all");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_best_match_comes_first),
		TEST(initials_rank_above_other_letters),
		TEST(a_name_with_letters_left_out_matches),
		TEST(a_method_is_found_without_its_scope),
		TEST(a_glob_matches_whole_names),
		TEST(a_glob_takes_brackets_and_ignores_parameters),
		TEST(a_bracket_brings_in_the_parameters),
		TEST(a_module_narrows_the_search),
		TEST(an_alias_finds_its_function),
		TEST(a_file_finds_its_functions),
		TEST(enter_keeps_the_filter_and_esc_clears_it),
		TEST(the_runtime_s_functions_end_their_module),
		TEST(probes_lead_the_list_once),
		TEST(a_point_attached_further_down_keeps_its_place),
		TEST(a_probe_outside_the_catalogue_has_a_row_with_its_reason),
		TEST(a_stripped_executable_says_what_would_help),
		TEST(the_kernel_s_points_are_a_prefix_away),
		TEST(attaching_over_a_thousand_kernel_points_is_asked_about),
		TEST(a_key_that_comes_before_the_points_says_that_they_are_being_read),
		TEST(costs_add_up_and_a_paused_probe_says_how_to_resume),
		TEST(clicks_select_rows_and_run_hints),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
