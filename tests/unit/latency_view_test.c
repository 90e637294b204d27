#include "tests/unit/stage.h"

static void add_calls(Histogram *histogram, uint64_t ns, uint64_t count)
{
	if (!histogram->buckets) {
		histogram->buckets = g_array_new(false, false, sizeof(Bucket));
		histogram->min = ns;
	}
	g_array_append_vals(histogram->buckets, &(Bucket){ns, ns, count}, 1);
	histogram->count += count;
	histogram->sum += ns * count;
	histogram->max = ns;
}

/* `query` mostly takes `usual_ns`, but now and then far longer. */
static Snapshot *timed(uint64_t usual_ns)
{
	Snapshot *snapshot = stage_snapshot();
	Latency *quick = stage_probe(snapshot, "quick")->latency = g_new0(Latency, 1);
	add_calls(&quick->total, 900, 5);

	Probe *probe = stage_probe(snapshot, "query");
	probe->hits = 102;
	Latency *latency = probe->latency = g_new0(Latency, 1);
	*latency =
		(Latency){.unfinished = 2, .floor_ns = 700, .slowest = g_array_new(false, false, sizeof(SlowCall))};
	add_calls(&latency->total, usual_ns, 80);
	add_calls(&latency->total, 40000, 15);
	add_calls(&latency->total, 5000000, 5);
	add_calls(&latency->recent, 40000, 4);
	Event event = {1500000000,
	               5000000,
	               4121,
	               4125,
	               .kind = EVENT_RETURNED,
	               .argument_count = 1,
	               .comm = "worker",
	               .probe = "query",
	               .arguments = "id\0"
	                            "42",
	               .result = "-1"};
	g_array_append_vals(latency->slowest,
	                    &(SlowCall){event, .path = stage_path(snapshot, "query:3<serve:9<main:20")}, 1);
	return snapshot;
}

static Console *showing(int columns, int rows)
{
	Console *console = stage_console(columns, rows);
	stage_publish(console, timed(2000));
	return console;
}

static void each_function_has_its_figures(UNUSED_STATE)
{
	const char *screen = stage_screen(showing(160, 45));
	assert_matches(screen, "query +100 +2.00 +2.00µs +258µs +2.00µs +40.0µs +5.00ms +5.00ms");
	assert_matches(screen, "Latency +query +2 unfinished +floor 700ns");
}

static void the_histogram_has_every_call_in_its_range(UNUSED_STATE)
{
	Console *console = showing(80, 24);
	stage_press(console, "3 z");
	assert_matches(stage_screen(console), "2.00µs - 2.05µs +80 80.0% █+ .\n(.|\n)*32.8µs - 65.5µs +15 15.0% █"
	                                      "(.|\n)*4.19ms - 5.00ms +5 +5.0% █");
}

static void the_pane_follows_the_selected_probe(UNUSED_STATE)
{
	Console *console = showing(80, 24);
	stage_press(console, "G");
	assert_matches(stage_screen(console), "Latency +quick ");
}

static void the_window_shows_the_last_interval_alone(UNUSED_STATE)
{
	Console *console = showing(160, 45);
	stage_press(console, "3 w");
	assert_matches(stage_selected_row(console), "query +4 +2.00 +40.0µs +40.0µs");
}

static void a_baseline_shows_how_the_percentiles_changed(UNUSED_STATE)
{
	Console *console = showing(160, 45);
	console_set_baseline(console, timed(1600));
	stage_press(console, "3");
	assert_matches(stage_selected_row(console), " 2.00µs +\\+25% (?:.* )?5.00ms +0% ");
}

static void the_slowest_calls_lead_to_their_stacks(UNUSED_STATE)
{
	Console *console = showing(80, 24);
	stage_press(console, "3 Enter");
	assert_matches(stage_selected_row(console), "5.00ms +1.500000 worker +4125 +id=42 = -1");
	stage_press(console, "Enter");
	assert_matches(stage_screen(console), "serve +server.c:9");
	stage_press(console, "Esc Esc");
	assert_matches(stage_selected_row(console), "^query +100 ");
}

static void a_long_name_loses_its_scopes_before_its_own_part(UNUSED_STATE)
{
	Snapshot *snapshot = timed(2000);
	g_array_index(snapshot->probes, Probe, 0).name =
		"settings::net::Panel<a::b>::onToggle(std::string const&)";
	Console *console = stage_console(80, 24);
	stage_publish(console, snapshot);
	stage_press(console, "3");
	assert_matches(stage_screen(console), "^│ …onToggle\\(?\\S* +5 ");
}

static void methods_of_one_name_keep_their_classes(UNUSED_STATE)
{
	Snapshot *snapshot = timed(2000);
	g_array_index(snapshot->probes, Probe, 0).name = "net::Panel::onToggle(bool)";
	g_array_index(snapshot->probes, Probe, 1).name = "Switch::onToggle(bool)";
	Console *console = stage_console(80, 24);
	stage_publish(console, snapshot);
	stage_press(console, "3");
	assert_matches(stage_screen(console), "^│ …Panel::onToggle\\S* +5 ");
	assert_matches(stage_screen(console), "^│ Switch::onToggle\\S* +100 ");
}

static void a_probe_attached_within_the_interval_is_rated_by_its_own_time(UNUSED_STATE)
{
	Snapshot *snapshot = timed(2000);
	g_array_index(snapshot->probes, Probe, 1).recent_ns = 500000000;
	Console *console = stage_console(160, 45);
	stage_publish(console, snapshot);
	assert_matches(stage_screen(console), "query +100 +8.00 ");
}

static void the_slowest_calls_come_from_every_interval(UNUSED_STATE)
{
	Snapshot *snapshot = timed(2000);
	snapshot->history = history_new();
	for (uint64_t second = 0; second < 3; second++) {
		GArray *calls = slow_calls_new();
		for (uint64_t i = 1; i <= SLOW_CALLS_KEPT; i++) {
			Event event = {second * 1000000000 + i, (i * 10 + second) * 1000000, .comm = "worker",
			               .probe = "query", .arguments = ""};
			slow_calls_add(calls, &(SlowCall){event, .owner = probe_owner(probe_at(snapshot, 1))});
		}
		TimeRange time = {second * 1000000000, (second + 1) * 1000000000};
		g_ptr_array_add(snapshot->history,
		                interval_new((Interval){time, .rows = rows_new(), .slowest = calls}));
	}
	Console *console = stage_console(100, 45);
	stage_publish(console, snapshot);
	stage_press(console, "3 z Enter");
	assert_matches(stage_screen(console), "not all under 12.0ms.*\n.*\n│ +102ms .*\n(.*\n){28}│ 10.0ms ");
}

static void no_figure_is_cut_at_any_width(UNUSED_STATE)
{
	Snapshot *snapshot = timed(2000);
	Probe *probe = &g_array_index(snapshot->probes, Probe, 1);
	probe->cost = 1e-6;
	stage_stack(snapshot, probe, "query<main", 123456, 1);
	stage_stack(snapshot, probe, "query<?", 1, 1);
	snapshot->profiles[PROFILE_LEAKS] = (Profile){.on = true, .stacks = g_array_ref(probe->stacks)};
	Console *console = stage_console(160, 45);
	stage_publish(console, snapshot);
	assert_matches(stage_screen(console), "query .* <0.01% ");
	for (const char *const *keys = ARGV("3", "Enter", "5", "T", "6"); *keys; keys++) {
		stage_press(console, *keys);
		for (int columns = 40; columns <= 120; columns++) {
			stage_resize(console, columns, 24);
			assert_string_equal(text_match(stage_screen(console), "(.* [<+-]?\\d[^ ]*….*)") ?: "", "");
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_function_has_its_figures),
		TEST(the_histogram_has_every_call_in_its_range),
		TEST(the_pane_follows_the_selected_probe),
		TEST(the_window_shows_the_last_interval_alone),
		TEST(a_baseline_shows_how_the_percentiles_changed),
		TEST(the_slowest_calls_lead_to_their_stacks),
		TEST(a_long_name_loses_its_scopes_before_its_own_part),
		TEST(methods_of_one_name_keep_their_classes),
		TEST(a_probe_attached_within_the_interval_is_rated_by_its_own_time),
		TEST(the_slowest_calls_come_from_every_interval),
		TEST(no_figure_is_cut_at_any_width),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
