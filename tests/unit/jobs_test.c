/* Reading jobs: the bundled ones, and files as people write them. */
#include "engine/jobs/library.h"
#include "tests/support/support.h"

static Job *parse(const char *text)
{
	return keep(job_parse("mine", "mine.job", text, strlen(text)), (GDestroyNotify)job_unref);
}

static const JobProbe *probe_of(const Job *job, guint index)
{
	assert_true(index < job->probes->len);
	return &g_array_index(job->probes, JobProbe, index);
}

static void every_file_in_the_folder_is_bundled_and_has_a_description(UNUSED_STATE)
{
	g_autoptr(GDir) folder = g_dir_open(source_path("jobs"), 0, NULL);
	const char *manual = file_text(source_path("docs/jobs.md"));
	unsigned count = 0;

	for (const char *file; (file = g_dir_read_name(folder)); count++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(Job) job = job_find(text_match(file, "(.*)\\.job"), &error);

		assert_no_error(error);
		assert_in_range(strlen(job->description), 10, 78);
		assert_contains(file_text(source_path(textf("jobs/%s", file))), job->description);
		assert_contains(manual, textf("`%s`", job->name));
	}
	assert_int_not_equal(count, 0);
}

static void a_file_from_another_editor_reads_the_same(UNUSED_STATE)
{
	const Job *job =
		parse("\xef\xbb\xbf# Mine\r\n\r\n\t:Latency\xc2\xa0helper#2 if name == \"a #b\"  # why\r\n"
	          "  or other\rview timeline");

	assert_null(job->mistake);
	assert_string_equal(job->description, "Mine");
	assert_int_equal(probe_of(job, 0)->measures, MEASURE_COUNT | MEASURE_LATENCY);
	assert_string_equal(probe_of(job, 0)->specs->pdata[0], "helper#2 if name == \"a #b\"");
	assert_string_equal(probe_of(job, 0)->specs->pdata[1], "other");
	assert_string_equal(job->display->pdata[0], "view timeline");
	assert_contains(parse("\xff\xfe#")->mistake, "UTF-16");
}

static void lines_with_the_same_specs_are_one_probe(UNUSED_STATE)
{
	const Job *job =
		parse("hist f size\nor g size\ncount h\nor nothing\nstacks f size\nor g size\nprofile 49");

	assert_int_equal(job->probes->len, 2);
	assert_int_equal(probe_of(job, 0)->measures, MEASURE_COUNT | MEASURE_HIST | MEASURE_STACKS);
	assert_true(probe_of(job, 1)->is_optional);
	assert_int_equal(job->profile_hz, 49);
}

static void a_job_cannot_start_a_command_or_write_a_file(UNUSED_STATE)
{
	const char *const lines[] = {"target -- rm x", "run",      "save x",        "export x",       "load x",
	                             "jcmd",           "job mine", "bind q save x", "set sampling on"};

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		assert_contains(parse(textf("count f\n%s", lines[i]))->mistake,
		                "Line 2 of mine.job: A job cannot run");
}

static void mistakes_name_their_line_and_cause(UNUSED_STATE)
{
	g_autoptr(GString) long_job = g_string_new(NULL);

	assert_matches(parse("# Mine\nor f")->mistake, "^Line 2 .*the line above");
	assert_matches(parse("hist f")->mistake, "^Line 1 .*needs a value");
	assert_matches(parse("count f if")->mistake, "^Line 1 .*at the end: expected a value");
	assert_matches(parse("offcpu off")->mistake, "Only `on`");
	assert_matches(parse("# Mine\nview timeline")->mistake, "measures nothing");
	assert_lacks(parse("\x1b[2J f")->mistake, "\x1b");
	for (int i = 0; i <= JOB_STEPS_MAX; i++)
		g_string_append_printf(long_job, "count f%d\n", i);
	assert_contains(parse(long_job->str)->mistake, "at most 64");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_file_in_the_folder_is_bundled_and_has_a_description),
		TEST(a_file_from_another_editor_reads_the_same),
		TEST(lines_with_the_same_specs_are_one_probe),
		TEST(a_job_cannot_start_a_command_or_write_a_file),
		TEST(mistakes_name_their_line_and_cause),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
