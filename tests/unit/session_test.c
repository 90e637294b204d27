#include "engine/session/session.h"
#include "tests/support/support.h"
#include "tests/unit/made_up.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIXTURE "tests/fixtures/sessions/version-1.json"

static const char *save(const Snapshot *results, GHashTable *layout, const char *name)
{
	GError *error = NULL;

	session_save(results, layout, scratch_path(name), &error);
	assert_no_error(error);
	return scratch_path(name);
}

static Session *merged(const char *const *paths)
{
	GError *error = NULL;
	Session *session = session_read_merged(paths, &error);

	assert_no_error(error);
	return keep(session, (GDestroyNotify)session_free);
}

static json_t *report_of(const Session *session)
{
	return parse_json(exported(session->results, EXPORT_JSON));
}

static const char *resaved(const char *text)
{
	Session *session = merged(ARGV(scratch_write("edited", text)));

	return file_text(save(session->results, session->layout, "resaved"));
}

static const char *refusal(const char *text)
{
	g_autoptr(GError) error = NULL;

	assert_null(session_read(scratch_write("bad.json", text), &error));
	return textf("%s", error->message);
}

static const char *replaced(const char *text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);

	assert_matches(text, pattern);
	return keep(g_regex_replace(regex, text, -1, 0, replacement, 0, NULL), g_free);
}

static const char *fixture_text(void)
{
	return file_text(source_path(FIXTURE));
}

static void every_report_is_the_same_after_saving(UNUSED_STATE)
{
	Snapshot *original = made_up_investigation();
	g_autoptr(GHashTable) layout = g_hash_table_new(g_str_hash, g_str_equal);

	g_hash_table_insert(layout, "view", "flame");

	const char *path = save(original, layout, "saved");
	Session *session = merged(ARGV(path));

	for (ExportFormat format = 0; export_format_names[format]; format++)
		if (format != EXPORT_PPROF) /* which is no text */
			assert_string_equal(exported(session->results, format), exported(original, format));
	assert_string_equal(g_hash_table_lookup(session->layout, "view"), "flame");
	assert_string_equal(resaved(file_text(path)), file_text(path));
}

static void a_version_1_file_opens(UNUSED_STATE)
{
	Session *session = merged(ARGV(source_path(FIXTURE)));
	const Snapshot *results = session->results;
	const Probe *probe = &g_array_index(results->probes, Probe, 0);
	json_t *report = report_of(session);

	assert_string_equal(text_at(report, "target.command"), "./server --port 1");
	assert_string_equal(text_at(report, "probes.0.condition"), "rows != 0");
	assert_int_equal(stacks_count(report_stacks(report, "query"), "query<serve<main"), 76);
	assert_int_equal(stacks_count_complete(report_stacks(report, "query")), 76);
	assert_int_equal(number_at(report, "probes.0.latency.slowest.0.frames.1.line"), 20);
	assert_int_equal(number_at(report, "probes.0.inside.0.blocked_ns"), 50000);
	assert_string_equal(text_at(report, "probes.0.below.0.inside.0.callee"), "read");
	assert_string_equal(text_at(report, "probes.1.note"), "no safe instruction");
	assert_string_equal(text_at(report, "events.1.args.sql"), "\"größe <b>\\x1b\"");
	assert_int_equal(number_at(report, "profile.0.count"), 30);
	assert_int_equal(number_at(report, "offcpu.0.sum_ns"), 3000000000);
	assert_int_equal(number_at(report, "leaks.stacks.0.bytes"), 4096);
	assert_int_equal(probe->latency->recent.count, 99);
	assert_int_equal(probe->latency->trend_ns[TREND_LENGTH - 1], 1000);
	assert_true(g_array_index(results->profiles[PROFILE_LEAKS].stacks, Stack, 0).recent_weight == -64);
	assert_true(results->profiles[PROFILE_LEAKS].on && !results->profiles[PROFILE_OFFCPU].on);
	assert_string_equal(results->output->pdata[0], "listening");
}

static void files_as_people_keep_them_load_the_same(UNUSED_STATE)
{
	const char *text = fixture_text();
	const char *clean = resaved(text);
	json_t *tree = parse_json(text);

	assert_string_equal(resaved(textf("\xef\xbb\xbf\n%s\n\n", replaced(text, "\n", "\r\n"))), clean);
	assert_string_equal(resaved(replaced(text, "\"(hits|count)\": (\\d+)", "\"\\1\": \\2.0")), clean);
	assert_string_equal(
		resaved(replaced(text, "\"probes\"", "\"to do\": [{\"x\": \"}]\"}], \"pr\\\\u006fbes\"")), clean);
	assert_string_equal(
		resaved(replaced(text, "\"(inlined|kernel)\": false,|\"complete\": true,|\"file\": null,", "")),
		clean);
	assert_string_equal(resaved(keep(json_dumps(tree, JSON_COMPACT | JSON_ENSURE_ASCII), free)), clean);

	/* Sorting keys sorts an event's values too, which only changes the order in which they are shown. */
	assert_true(json_equal(parse_json(resaved(keep(json_dumps(tree, JSON_INDENT(8) | JSON_SORT_KEYS), free))),
	                       parse_json(clean)));
}

static void a_few_lines_by_hand_are_a_session(UNUSED_STATE)
{
	json_t *saved = parse_json(
		resaved("{\"version\": 1, \"probes\": [{\"spec\": \"a\\u001b[2J\", \"measures\": [\"Stacks\"]}]}"));

	assert_string_equal(text_at(saved, "probes.0.name"), "a\\x1b[2J");
	assert_string_equal(text_at(saved, "probes.0.measures.1"), "stacks");
	assert_string_equal(text_at(saved, "probes.0.state"), "attached");
}

static void a_json_report_opens_as_a_session(UNUSED_STATE)
{
	const char *report = exported(made_up_investigation(), EXPORT_JSON);

	assert_string_equal(exported(merged(ARGV(scratch_write("report", report)))->results, EXPORT_JSON),
	                    report);
}

static void assert_refused_at(const char *part, const char *replacement, const char *cause)
{
	const char *message =
		refusal(replaced(fixture_text(), keep(g_regex_escape_string(part, -1), g_free), replacement));

	assert_contains(message, textf("bad.json, line %d: ", source_line(FIXTURE, part)));
	assert_contains(message, cause);
}

static void damage_is_refused_with_its_line_and_cause(UNUSED_STATE)
{
	assert_refused_at("\"version\": 1", "\"version\": 2", "newer");
	assert_refused_at("\"hits\": 101,", "\"hits\": \"many\",", "\"hits\" must be a whole number");
	assert_refused_at("\"hits\": 101,", "\"hits\": 101, \"hits\": 1,", "twice");
	assert_refused_at("\"count\": 76", "\"count\": -76", "0 or more");
	assert_refused_at("\"count\": 76,", "\"count\": 76", "comma");
	assert_refused_at("\"count\": 76", "\"count\": 7.6.1", "expected");
	assert_refused_at("\"frames\": [0, 3]", "\"frames\": [0, 300]", "from 0 to");
	assert_refused_at("\"state\": \"failed\"", "\"state\": \"broken\"", "attached, detached");
	assert_refused_at("\"state\": \"failed\"", "\"state\": \"failed", "closing quote");
	assert_refused_at("\"parent\": 1", "\"parent\": 2", "earlier level");
	assert_contains(refusal(""), "empty");
	assert_contains(refusal("\177ELF"), "no probetop session");
	assert_contains(refusal("{\"name\": \"package\"}"), "no probetop session");
	assert_contains(refusal(textf("%s%s", fixture_text(), fixture_text())), "more text follows");
	assert_contains(refusal(textf("{\"a\": %s", (char *)keep(g_strnfill(1000000, '['), g_free))), "nested");
}

static void a_file_cut_anywhere_is_refused(UNUSED_STATE)
{
	const char *text = fixture_text();

	for (size_t length = 1; text + length <= strrchr(text, '}'); length++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *cut = g_memdup2(text, length);

		assert_null(session_parse(cut, length, "cut", &error));
		assert_non_null(strstr(error->message, "cut short"));
	}
}

static void what_is_too_large_is_refused_unread(UNUSED_STATE)
{
	const char *path = scratch_write("huge", "{");
	g_autoptr(GError) huge = NULL;
	g_autoptr(GError) endless = NULL;

	assert_int_equal(truncate(path, (off_t)3 << 30), 0);
	assert_null(session_read(path, &huge));
	assert_contains(huge->message, "2 GiB");
	assert_null(session_read("/dev/zero", &endless));
}

static void merged_files_add_up_exactly(UNUSED_STATE)
{
	Snapshot *other = made_up_investigation();
	Probe *probe = &g_array_index(other->probes, Probe, 0);
	const Bucket fast = {500, 507, 300};

	made_up_stack(other, &probe->stacks, "query:3<replica<main", 300);
	g_array_prepend_val(probe->latency->total.buckets, fast);
	probe->latency->total.count += 300;
	probe->latency->total.min = 500;
	probe->hits += 300;
	made_up_probe(other, "only_there", 9);

	json_t *sum = report_of(merged(ARGV(source_path(FIXTURE), save(other, NULL, "other"))));

	assert_int_equal(report_hits(sum, "query"), 502);
	assert_int_equal(report_hits(sum, "only_there"), 9);
	assert_int_equal(json_array_size(report_stacks(sum, "query")), 3);
	assert_string_equal(stack_text(member_at(sum, "probes.0.stacks.0")), "query<replica<main");
	assert_int_equal(number_at(sum, "probes.0.stacks.1.count"), 152);
	assert_int_equal(number_at(sum, "probes.0.latency.count"), 500);
	assert_int_equal(number_at(sum, "probes.0.latency.min_ns"), 500);
	assert_int_equal(number_at(sum, "probes.0.latency.buckets.1.count"), 198);
	assert_in_range(number_at(sum, "probes.0.latency.p50_ns"), 500, 507);
	assert_int_equal(number_at(sum, "probes.0.below.0.inside.0.sum_ns"), 120000);
	assert_int_equal(number_at(sum, "probes.0.by_process.0.hits"), 202);
	assert_int_equal(json_array_size(array_at(sum, "events")), 6);
	assert_int_equal(number_at(sum, "evicted_events"), 10);
	assert_int_equal(number_at(sum, "leaks.stacks.0.bytes"), 8192);
	assert_int_equal(number_at(sum, "leaks.allocations"), 20);
	assert_int_equal(number_at(sum, "lost.events"), 12);
}

static void a_merge_of_unlike_runs_says_so(UNUSED_STATE)
{
	const char *other = scratch_write(
		"other", replaced(replaced(fixture_text(), "rows != 0", "rows > 5"), "_hz\": 100", "_hz\": 7"));
	json_t *sum = report_of(merged(ARGV(source_path(FIXTURE), other)));

	assert_contains(text_at(sum, "probes.0.note"), "different conditions");
	assert_contains(text_at(sum, "profile_note"), "different rates");
}

static void a_saved_file_is_private_and_a_link_to_it_stays(UNUSED_STATE)
{
	const char *path = scratch_write("public", "old");
	struct stat status;

	assert_int_equal(symlink(path, scratch_path("link")), 0);
	save(made_up_snapshot(), NULL, "link");
	assert_true(g_file_test(scratch_path("link"), G_FILE_TEST_IS_SYMLINK));
	assert_contains(file_text(path), "\"version\"");
	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
}

static void a_failed_save_leaves_the_old_file_and_nothing_else(UNUSED_STATE)
{
	const char *path = scratch_write("folder/session", "old");
	Snapshot *results = made_up_investigation();
	g_autoptr(GError) error = NULL;
	struct rlimit former;

	getrlimit(RLIMIT_FSIZE, &former);
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, former.rlim_max});
	session_save(results, NULL, path, &error);
	setrlimit(RLIMIT_FSIZE, &former);
	assert_non_null(error);
	assert_string_equal(file_text(path), "old");
	assert_string_equal(output_of("ls", "-A", scratch_path("folder")), "session\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_report_is_the_same_after_saving),
		TEST(a_version_1_file_opens),
		TEST(files_as_people_keep_them_load_the_same),
		TEST(a_few_lines_by_hand_are_a_session),
		TEST(a_json_report_opens_as_a_session),
		TEST(damage_is_refused_with_its_line_and_cause),
		TEST(a_file_cut_anywhere_is_refused),
		TEST(what_is_too_large_is_refused_unread),
		TEST(merged_files_add_up_exactly),
		TEST(a_merge_of_unlike_runs_says_so),
		TEST(a_saved_file_is_private_and_a_link_to_it_stays),
		TEST(a_failed_save_leaves_the_old_file_and_nothing_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
