#include "engine/results/range.h"
#include "engine/session/session.h"
#include "engine/system/clock.h"
#include "tests/unit/stage.h"
#include "tui/core/errands.h"
#include "tui/dispatch.h"
#include "tui/views/strip.h"

#define START_NS (1000 * NS_PER_SECOND)
#define TEN_O_CLOCK_NS (36000 * NS_PER_SECOND)
#define QUICK_NS 1000
#define SLOW_NS 1000000

static Snapshot *start_run(bool timed)
{
	Snapshot *run = stage_snapshot();
	Probe *probe = stage_probe(run, "fetch");
	probe->stacks = stacks_new();
	probe->latency = timed ? g_new0(Latency, 1) : NULL;
	run->history = history_new();
	run->started_ns = START_NS;
	run->started_unix_ns = TEN_O_CLOCK_NS;
	return run;
}

static void add_calls(Snapshot *run, GArray *rows, const char *frames, int64_t count, int64_t each_ns)
{
	Owner owner = probe_owner(probe_at(run, 0));
	if (!count)
		return;
	rows_add_count(rows, (RowKey){.owner = owner, .metric = METRIC_HITS}, count);
	rows_add_count(rows, (RowKey){owner, METRIC_STACK, .path = stage_path(run, frames)}, count);
	rows_add(rows, (RowKey){.owner = owner, .metric = METRIC_DURATION},
	         (Cell){count, count * each_ns, each_ns, each_ns});
	rows_add(rows, (RowKey){owner, METRIC_BUCKET, .item = each_ns}, (Cell){count, .max = each_ns});
}

static void add_rows(Snapshot *run, uint64_t from_ms, uint64_t to_ms, GArray *rows)
{
	TimeRange time = {START_NS + from_ms * NS_PER_MS, START_NS + to_ms * NS_PER_MS};
	g_ptr_array_add(run->history, interval_new((Interval){time, .rows = rows_sort(rows)}));
}

static void add_interval(Snapshot *run, uint64_t from_ms, uint64_t to_ms, int64_t quick, int64_t slow)
{
	GArray *rows = rows_new();
	add_calls(run, rows, "fetch<serve<main", quick, QUICK_NS);
	add_calls(run, rows, "fetch<rebuild<main", slow, SLOW_NS);
	add_rows(run, from_ms, to_ms, rows);
}

/* With the figures that its history adds up to. */
static Snapshot *summed(Snapshot *run)
{
	Snapshot *whole = keep(snapshot_range(run, (TimeRange){0, UINT64_MAX}), (GDestroyNotify)snapshot_unref);
	whole->is_range = false;
	return whole;
}

/* Intervals of 2 s with 100 quick calls, except from 20 s to 24 s, which have 10 of them and 30 slow ones. */
static Snapshot *extend(Snapshot *run, uint64_t seconds)
{
	for (uint64_t from = 2 * (uint64_t)run->history->len; from < seconds; from += 2) {
		bool in_spike = from == 20 || from == 22;
		add_interval(run, from * 1000, from * 1000 + 2000, in_spike ? 10 : 100, in_spike ? 30 : 0);
	}
	return summed(run);
}

static Console *showing(Snapshot *whole)
{
	Console *console = stage_console(80, 24);
	stage_publish(console, whole);
	return console;
}

static Console *with_spike(void)
{
	return showing(extend(start_run(true), 60));
}

/* "" if there is none. */
static const char *range_after(Console *console, const char *keys)
{
	stage_press(console, keys);
	return text_match(stage_screen(console), "^┌.* (\\d\\d:\\d\\d:\\d\\d \\+\\S+) ") ?: "";
}

static void the_strip_shows_a_spike_at_its_time(UNUSED_STATE)
{
	const char *screen = stage_screen(with_spike());
	assert_matches(screen, "^ fetch +▁{17}███▁{31}  ! worst\n time ≤ 15.0ms/s +▏10:00:00 {4}▏10:00:15 ");
}

static void one_key_shows_the_spike_in_every_view(UNUSED_STATE)
{
	Console *console = with_spike();
	assert_string_equal(range_after(console, "!"), "10:00:20 +4.00s");
	assert_matches(stage_screen(console),
	               "Stacks.*10:00:20 \\+4.00s.*\n.*\n.* 60 +75.0% .*main→rebuild→fetch");
	assert_matches(stage_screen(console), "fetch +80 +20.0 ");
	assert_string_equal(range_after(console, "5"), "10:00:20 +4.00s");
	assert_matches(stage_screen(console), "▏rebuild +75.0% ▏serve");
	assert_string_equal(range_after(console, "4"), "10:00:20 +4.00s");
	assert_string_equal(range_after(console, "8"), "");
	assert_string_equal(range_after(console, "1 ."), "");
	assert_matches(stage_screen(console), "2.82k +97.9% .*main→serve→fetch");
}

static void keys_step_widen_and_narrow(UNUSED_STATE)
{
	Console *console = with_spike();
	assert_string_equal(range_after(console, "<"), "10:00:58 +2.00s");
	assert_string_equal(range_after(console, "< < < <"), "10:00:50 +2.00s");
	assert_string_equal(range_after(console, "+"), "10:00:48 +6.00s");
	assert_string_equal(range_after(console, "+"), "10:00:44 +14.0s");
	assert_string_equal(range_after(console, "-"), "10:00:48 +6.00s");
	assert_string_equal(range_after(console, "<"), "10:00:42 +6.00s");
	assert_string_equal(range_after(console, "- -"), "10:00:44 +2.00s");
	assert_string_equal(range_after(console, "! < < < < < < <"), "10:00:00 +4.00s");
	assert_string_equal(range_after(console, "-"), "10:00:02 +2.00s");
	assert_string_equal(range_after(console, ". < < >"), "10:00:58 +2.00s");
	assert_string_equal(range_after(console, ">"), "");
}

static void the_range_stays_while_tracing_goes_on_and_ends_with_the_results(UNUSED_STATE)
{
	Snapshot *run = start_run(true);
	Console *console = showing(extend(run, 30));
	stage_press(console, "!");
	stage_publish(console, extend(run, 120));
	assert_string_equal(range_after(console, ""), "10:00:20 +4.00s");
	assert_contains(stage_screen(console), "▏10:01:");
	stage_publish(console, extend(start_run(true), 4));
	assert_string_equal(range_after(console, ""), "");
}

static void the_worst_is_a_rate_that_no_sliver_wins(UNUSED_STATE)
{
	Snapshot *run = start_run(false);
	add_interval(run, 0, 10, 20, 0);
	add_interval(run, 10, 8000, 800, 0);
	add_interval(run, 8000, 10000, 200, 0);
	add_interval(run, 10000, 12000, 400, 0);
	add_interval(run, 12000, 14000, 200, 0);
	add_interval(run, 14000, 14005, 10, 0);
	Console *console = showing(summed(run));
	assert_string_equal(range_after(console, "!"), "10:00:10 +2.00s");
	assert_contains(stage_screen(console), "≤ 200 hits/s");
}

static void the_rates_of_concurrent_runs_add_up(UNUSED_STATE)
{
	Snapshot *run = start_run(false);
	for (uint64_t from_ms = 0; from_ms < 20000; from_ms += 1000)
		add_interval(run, from_ms, from_ms + 2000, 200, 0);
	const Activity *activity = strip_activity(showing(summed(run)), NULL);
	assert_float_equal(activity->peak, 200, 0.01);
}

static void the_strip_follows_the_graph_on_the_screen(UNUSED_STATE)
{
	Snapshot *run = start_run(false);
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		run->profiles[kind] = (Profile){.on = true, .stacks = stacks_new()};
	for (uint64_t second = 0; second < 6; second++) {
		GArray *rows = rows_new();
		for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
			Cell cell = {second == PROFILE_CPU ? 90 : 9, .sum = kind == second ? 4096 : 8};
			rows_add(rows, (RowKey){profile_owner(kind), METRIC_STACK, .path = stage_path(run, "main")},
			         cell);
		}
		add_rows(run, second * 1000, second * 1000 + 1000, rows);
	}
	Console *console = showing(summed(run));
	assert_string_equal(range_after(console, "5 !"), "10:00:00 +1.00s");
	assert_string_equal(range_after(console, "v !"), "10:00:01 +1.00s");
	assert_string_equal(range_after(console, "6 !"), "10:00:02 +1.00s");
	assert_contains(stage_screen(console), "grew by 4.00KiB");
	stage_press(console, "1 !");
	assert_contains(stage_screen(console), "no activity");
}

static void a_range_is_typed_or_clicked(UNUSED_STATE)
{
	Console *console = with_spike();
	assert_string_equal(range_after(console, ": 'range 10 19.5s' Enter"), "10:00:10 +10.0s");
	assert_string_equal(range_after(console, ": 'range 50' Enter"), "10:00:50 +10.0s");
	assert_string_equal(range_after(console, ": 'range 10:00 10:00:06' Enter"), "10:00:00 +6.00s");
	assert_string_equal(range_after(console, ": 'range' Enter"), "");
	stage_click(console, "█");
	assert_string_equal(range_after(console, ""), "10:00:20 +2.00s");

	static const char *const mistakes[][2] = {{"soon", "is no time"},    {"-3", "is no time"},
	                                          {"9 3", "must end after"}, {"70", "ends after 60.0 s"},
	                                          {"0.1 0.2", "widen it"},   {"1 2 3", "two times"}};
	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
		assert_string_equal(range_after(console, textf(": 'range %s' Enter", mistakes[i][0])),
		                    "10:00:20 +2.00s");
		assert_contains(stage_screen(console), mistakes[i][1]);
	}
}

static void the_spike_is_compared_with_the_quiet_before_it(UNUSED_STATE)
{
	Console *console = with_spike();
	stage_press(console, "=");
	assert_contains(stage_screen(console), "Choose a range first");
	stage_press(console, "! d");
	assert_matches(stage_screen(console),
	               "·+ baseline ·+▔+ 10:00:20(.|\n)* new +main→rebuild→fetch.*\n.*-75.0 main→serve");
	stage_press(console, "d");
	assert_null(console->baseline);
	stage_press(console, "< = > 5 k k l");
	assert_matches(stage_screen(console), "serve .*\n.*total 20 hits \\(25.0%\\).* baseline 100%");
}

static void an_export_has_the_range_and_a_session_everything(UNUSED_STATE)
{
	Console *console = with_spike();
	stage_press(console, textf("! : 'export %s' Enter S '%s' Enter", scratch_path("a.folded"),
	                           scratch_path("a.json")));
	errands_wait(console->file_errands);
	assert_string_equal(file_text(scratch_path("a.folded")), "main;rebuild;fetch 60\nmain;serve;fetch 20\n");
	g_autoptr(Session) session = session_read(scratch_path("a.json"), NULL);
	assert_int_equal(probe_at(session->results, 0)->hits, 28 * 100 + 2 * 40);
}

static void the_heat_map_has_slow_calls_only_in_the_spike(UNUSED_STATE)
{
	Console *console = with_spike();
	stage_press(console, "H");
	assert_matches(stage_screen(console),
	               "611µs {21}▒{4} +│\n(.*\n)+│ 1.00µs █{20}░{4}█{36} +│\n│ +▏10:00:00");
}

static void a_large_range_is_added_up_behind_the_keys(UNUSED_STATE)
{
	Snapshot *run = start_run(false);
	for (int second = 0; second < 3; second++) {
		GArray *rows = rows_new();
		for (int i = 0; i < 6000; i++)
			add_calls(run, rows, textf("fetch<caller%d<second%d", i, second), 1, QUICK_NS);
		add_rows(run, second * UINT64_C(1000), (second + 1) * UINT64_C(1000), rows);
	}
	Console *console = showing(summed(run));
	stage_press(console, "< < <");
	assert_false(console->shown->is_range);
	assert_string_equal(range_after(console, ""), "10:00:00 +1.00s");
	assert_contains(stage_screen(console), "second0→");
	assert_string_equal(range_after(console, "> ."), "");
}

static void a_session_without_history_says_so(UNUSED_STATE)
{
	Snapshot *totals = stage_snapshot();
	stage_stack(totals, stage_probe(totals, "fetch"), "fetch<main", 5, 0);
	Console *console = showing(totals);
	console->viewing = true;
	assert_matches(stage_screen(console), "\\A.*\n This session has no history");
	for (const char *const *keys = ARGV("!", "<", "d", ": 'range 1' Enter"); *keys; keys++) {
		stage_press(console, *keys);
		assert_matches(stage_screen(console), "has no history.*\n\\z");
	}
}

static void any_keys_at_any_size_keep_inside_the_screen(UNUSED_STATE)
{
	const char *const *keys = ARGV("<", ">", "+", "-", "!", ".", "=", "d", "H", "z", "1", "2", "3", "4", "5",
	                               "6", "7", "T", "Enter", "Esc", "f", "w", "j");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	Snapshot *run = start_run(true);
	Console *console = showing(extend(run, 2));
	for (uint64_t round = 1; round <= 100; round++) {
		stage_resize(console, g_rand_int_range(random, 40, 170), g_rand_int_range(random, 10, 50));
		stage_publish(console, extend(run, 4 * round));
		for (int i = 0; i < 10; i++)
			stage_press(console, keys[g_rand_int_range(random, 0, (gint32)g_strv_length((char **)keys))]);
		dispatch_input(console, &(Input){.kind = INPUT_CLICK, .x = g_rand_int_range(random, 0, 170), .y = 1});
		assert_matches(stage_screen(console), "^┌.*┐\n(^[│├].*[│┤┃]\n)+^└");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_strip_shows_a_spike_at_its_time),
		TEST(one_key_shows_the_spike_in_every_view),
		TEST(keys_step_widen_and_narrow),
		TEST(the_range_stays_while_tracing_goes_on_and_ends_with_the_results),
		TEST(the_worst_is_a_rate_that_no_sliver_wins),
		TEST(the_rates_of_concurrent_runs_add_up),
		TEST(the_strip_follows_the_graph_on_the_screen),
		TEST(a_range_is_typed_or_clicked),
		TEST(the_spike_is_compared_with_the_quiet_before_it),
		TEST(an_export_has_the_range_and_a_session_everything),
		TEST(the_heat_map_has_slow_calls_only_in_the_spike),
		TEST(a_large_range_is_added_up_behind_the_keys),
		TEST(a_session_without_history_says_so),
		TEST(any_keys_at_any_size_keep_inside_the_screen),
	};
	g_setenv("TZ", "UTC", true);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
