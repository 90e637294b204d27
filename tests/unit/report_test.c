#include "engine/export/text.h"
#include "tests/support/support.h"
#include "tests/unit/made_up.h"

static Snapshot *three_paths(void)
{
	Snapshot *snapshot = made_up_snapshot();
	Probe *probe = made_up_probe(snapshot, "leaf", 100);

	probe->recent_hits = 10;
	made_up_stack(snapshot, &probe->stacks, "leaf:3<often:20<main:40", 45)->recent_count = 1;
	made_up_stack(snapshot, &probe->stacks, "leaf:3<often:21<main:40", 30);
	made_up_stack(snapshot, &probe->stacks, "leaf:3<[u8; 4]::get<?", 25)->recent_count = 9;
	return snapshot;
}

static void json_has_null_for_what_is_unknown(UNUSED_STATE)
{
	json_t *report = parse_json(exported(three_paths(), EXPORT_JSON));

	assert_int_equal(number_at(report, "version"), 1);
	assert_int_equal(number_at(report, "target.pid"), 4121);
	assert_true(json_is_null(member_at(report, "target.exit_code")));
	assert_true(json_is_null(member_at(report, "target.signal")));
	assert_int_equal(number_at(report, "probes.0.stacks.0.frames.1.line"), 20);
	assert_true(json_is_null(member_at(report, "probes.0.stacks.2.frames.1.file")));
	assert_true(json_is_null(member_at(report, "probes.0.stacks.2.frames.1.line")));
	assert_false(flag_at(report, "probes.0.stacks.2.complete"));
	assert_string_equal(text_at(report, "probes.0.stacks.2.reason"), "no unwind information");
}

static void json_survives_stray_bytes_and_huge_counts(UNUSED_STATE)
{
	Snapshot *snapshot = made_up_snapshot();

	made_up_probe(snapshot, "a\xff\"b", UINT64_MAX)->measures |= MEASURE_STACKS;

	json_t *report = parse_json(exported(snapshot, EXPORT_JSON));

	assert_int_equal(report_hits(report, "a\\xff\"b"), INT64_MAX);
	assert_int_equal(json_array_size(array_at(report, "probes.0.stacks")), 0);
}

static void folded_merges_call_lines_and_marks_incomplete_stacks(UNUSED_STATE)
{
	assert_string_equal(exported(three_paths(), EXPORT_FOLDED), "main;often;leaf 75\n"
	                                                            "[incomplete];[u8: 4]::get;leaf 25\n");
}

static void no_call_is_longer_than_all_of_them_once_the_probes_are_taken_off(UNUSED_STATE)
{
	Snapshot *snapshot = made_up_snapshot();
	Probe *probe = made_up_probe(snapshot, "tiny", 3);
	Level level = {.id = 1,
	               .name = "tiny",
	               .spec = "tiny",
	               .self = {.count = 3, .sum_ns = 900, .probes_ns = 950, .max_ns = 120}};

	probe->inside = g_array_append_vals(levels_new(), &level, 1);
	assert_matches(exported(snapshot, EXPORT_TEXT), " 3 +0(ns)? +0(ns)? +0(ns)? .*\\(self\\)");
}

static void stacks_lost_in_slices_weigh_as_much_as_those_kept(UNUSED_STATE)
{
	Snapshot *snapshot = made_up_snapshot();
	Probe *probe = made_up_probe(snapshot, "leaf", 1000);

	probe->estimated.hits = 900;
	made_up_stack(snapshot, &probe->stacks, "leaf<main", 800);
	snapshot->lost.stacks = 20;
	assert_contains(exported(snapshot, EXPORT_TEXT), "Stacks of leaf (estimated): 800, 80.0% complete");
}

static void text_gives_totals_paths_and_losses(UNUSED_STATE)
{
	Snapshot *snapshot = three_paths();
	Probe *failed = made_up_probe(snapshot, "locked", 0);

	failed->state = PROBE_FAILED;
	failed->note = "no safe instruction";
	snapshot->lost.stacks = 3;

	const char *text = exported(snapshot, EXPORT_TEXT);

	assert_matches(text, "^ +100 +25.0 +leaf +server$");
	assert_matches(text, "locked +server +failed: no safe instruction$");
	assert_contains(text, "Stacks of leaf: 100, 75.0% complete");
	assert_matches(text, "75 +75.0%\n +leaf +server.c:3\n +often +server.c\n +main +server.c:40\n");
	assert_contains(text, "[incomplete: no unwind information]");
	assert_contains(text, "Stacks lost: 3.");
}

static void an_interval_ranks_paths_by_their_recent_hits(UNUSED_STATE)
{
	FILE *out = fopen(scratch_path("interval"), "w");

	text_write_interval(three_paths(), out);
	fclose(out);

	const char *text = file_text(scratch_path("interval"));

	assert_matches(text, "^ +10 +5.00 +leaf");
	assert_matches(text, "(?s)9 +90.0%.*get.*1 +10.0%.*often");
	assert_contains(text, "server.c:20");
}

static void json_events_are_in_time_order(UNUSED_STATE)
{
	json_t *report = parse_json(exported(made_up_investigation(), EXPORT_JSON));

	assert_string_equal(text_at(report, "events.0.probe"), "sched:sched_switch");
	assert_true(json_is_null(member_at(report, "events.0.duration_ns")));
	assert_string_equal(text_at(report, "events.1.args.rows"), "-7");
	assert_string_equal(text_at(report, "events.1.return"), "0x7f10");
	assert_int_equal(number_at(report, "events.1.duration_ns"), 8000);
	assert_true(flag_at(report, "events.2.unfinished"));
	assert_int_equal(number_at(report, "evicted_events"), 5);
}

static void text_has_a_section_for_every_measure(UNUSED_STATE)
{
	const char *text = exported(made_up_investigation(), EXPORT_TEXT);

	assert_matches(text, "0.000009 +worker +4122 +cpu1 +query\\(sql=.*, rows=-7\\) = 0x7f10  <8.00us>$");
	assert_matches(text, "query\\(\\)  <unfinished>$");
	assert_matches(text, "^ +100 +1.00us +1.07us( +1.0.us){3} +8.00us +107us +1 +query$");
	assert_contains(text, "does nothing would measure 700ns");
	assert_matches(text, "101 +100% +server \\(4121\\)");
	assert_matches(
		text, "100 +90.0us +900ns +- +84.1% +server.c:5 +fetch +indirect\n.*parse\n.*10.0us .*\\(self\\)");
	assert_contains(text, "Inside query > fetch: 90.0us in 100 calls");
	assert_contains(text, "CPU profile at 100 Hz: 40 samples");
	assert_contains(text, "Blocked time: 3.00s in 4 waits");
	assert_contains(text, "Note: waits in progress are left out");
	assert_matches(text, "4096 bytes in 3 blocks +100% +from remember at server.c:30 +oldest 2.50s");
	assert_contains(text, "Oldest events no longer kept: 5.");
}

static const char *compared(ExportFormat format)
{
	Snapshot *after = made_up_snapshot();
	Probe *probe = made_up_probe(after, "leaf", 200);

	probe->spec = "renamed:leaf";
	probe->module = "renamed";
	made_up_stack(after, &probe->stacks, "leaf:7<often:99<main:1", 50);
	made_up_stack(after, &probe->stacks, "leaf<fresh<main", 150);
	return file_text(
		exported_file(after, (ExportRequest){format, {.kind = GRAPH_STACKS}, .baseline = three_paths()}));
}

static void a_baseline_is_matched_by_names(UNUSED_STATE)
{
	json_t *change = member_at(parse_json(compared(EXPORT_JSON)), "baseline.probes.0");

	assert_matches(compared(EXPORT_TEXT),
	               "(?s)leaf +hits/s +25.0 +50.0 +\\+100%.* 0.0% -> 75.0%.*fresh.* 75.0% -> 25.0%");
	assert_true(json_real_value(member_at(change, "before.rate")) == 25);
	assert_true(json_real_value(member_at(change, "stacks.1.share_before")) == 0.75);
	assert_string_equal(compared(EXPORT_FOLDED), "main;fresh;leaf 0 150\n"
	                                             "main;often;leaf 75 50\n"
	                                             "[incomplete];[u8: 4]::get;leaf 25 0\n");
	assert_matches(compared(EXPORT_SVG), "fresh \\(150 hits, 75.0%; 0% in the baseline.*hsl\\(4,");
	assert_matches(compared(EXPORT_SVG), "often \\(50 hits, 25.0%; 75.0% in the baseline.*hsl\\(215,");
}

static void perfetto_gets_overlapping_calls_as_asynchronous(UNUSED_STATE)
{
	const uint64_t spans[][2] = {{2000, 3000}, {1000, 5000}, {4000, 9500}};
	Snapshot *snapshot = made_up_snapshot();
	TimelineLog *log = keep(timeline_log_new(), (GDestroyNotify)timeline_log_free);

	for (size_t i = 0; i < G_N_ELEMENTS(spans); i++)
		timeline_log_append(log, &(Event){spans[i][1], spans[i][1] - spans[i][0], 7, 8,
		                                  .kind = EVENT_RETURNED, .comm = "worker", .probe = "step"});
	snapshot->timeline = timeline_log_view(log);

	json_t *events = array_at(parse_json(exported(snapshot, EXPORT_PERFETTO)), "traceEvents");

	assert_string_equal(text_at(events, "0.args.name"), "worker");
	assert_string_equal(text_at(events, "2.ph"), "X");
	assert_true(json_real_value(member_at(events, "2.ts")) == 1 &&
	            json_real_value(member_at(events, "2.dur")) == 4);
	assert_true(json_real_value(member_at(find_by(events, "ph", "b"), "ts")) == 4);
	assert_true(json_real_value(member_at(find_by(events, "ph", "e"), "ts")) == 9.5);
}

static void a_file_is_left_alone_until_there_is_a_report(UNUSED_STATE)
{
	const char *old = scratch_write("old", "yesterday's report");

	output_free(output_open(old, NULL));
	output_free(output_open(scratch_path("new"), NULL));
	assert_string_equal(file_text(old), "yesterday's report");
	assert_false(g_file_test(scratch_path("new"), G_FILE_TEST_EXISTS));

	scratch_write("report.folded", "a longer report from yesterday");
	assert_string_equal(exported(made_up_snapshot(), EXPORT_FOLDED), "");
}

static void a_full_disk_is_reported(UNUSED_STATE)
{
	g_autoptr(Output) output = output_open("/dev/full", NULL);
	g_autoptr(GError) error = NULL;

	assert_false(export_write(three_paths(), &(ExportRequest){.format = EXPORT_JSON}, output, &error));
	assert_string_equal(error->message, "Cannot write /dev/full: No space left on device.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(json_has_null_for_what_is_unknown),
		TEST(json_survives_stray_bytes_and_huge_counts),
		TEST(folded_merges_call_lines_and_marks_incomplete_stacks),
		TEST(no_call_is_longer_than_all_of_them_once_the_probes_are_taken_off),
		TEST(stacks_lost_in_slices_weigh_as_much_as_those_kept),
		TEST(text_gives_totals_paths_and_losses),
		TEST(an_interval_ranks_paths_by_their_recent_hits),
		TEST(json_events_are_in_time_order),
		TEST(text_has_a_section_for_every_measure),
		TEST(a_baseline_is_matched_by_names),
		TEST(perfetto_gets_overlapping_calls_as_asynchronous),
		TEST(a_file_is_left_alone_until_there_is_a_report),
		TEST(a_full_disk_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
