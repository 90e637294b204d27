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
		TEST(text_gives_totals_paths_and_losses),
		TEST(an_interval_ranks_paths_by_their_recent_hits),
		TEST(a_file_is_left_alone_until_there_is_a_report),
		TEST(a_full_disk_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
