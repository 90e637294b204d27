/* Today's build opens the sessions that a released one saved, and reports of them what that one did. */
#include "tests/support/support.h"

#include <glob.h>

static const char *const *released_files(const char *pattern)
{
	glob_t found;

	assert_int_equal(glob(textf("%s/*/%s", source_path("tests/released"), pattern), 0, NULL, &found), 0);

	char **paths = keep(g_strdupv(found.gl_pathv), (GDestroyNotify)g_strfreev);

	globfree(&found);
	return (const char *const *)paths;
}

/* The file of the same name with another ending. */
static const char *sibling(const char *path, const char *ending)
{
	return textf("%s.%s", text_match(path, "^(.*/[^/.]+)\\.[^/]+$"), ending);
}

static const char *graph_of(const char *path)
{
	return text_match(path, "\\.(\\w+)\\.\\w+$");
}

static void every_key_of_a_report_keeps_its_value(UNUSED_STATE)
{
	for (const char *const *session = released_files("*.session"); *session; session++)
		assert_json_holds(probetop_json("--view", *session), parse_json(file_text(sibling(*session, "json"))),
		                  *session);
}

static void a_report_opens_as_a_session(UNUSED_STATE)
{
	for (const char *const *report = released_files("*.json"); *report; report++)
		assert_json_holds(probetop_json("--view", *report), parse_json(file_text(*report)), *report);
}

static void saving_again_loses_nothing(UNUSED_STATE)
{
	const char *again = scratch_path("again");

	for (const char *const *session = released_files("*.session"); *session; session++) {
		probetop_json("--view", *session, "--save", again);
		assert_json_holds(read_session(again), read_session(*session), *session);
		assert_json_holds(probetop_json("--view", again), parse_json(file_text(sibling(*session, "json"))),
		                  *session);
	}
}

static void folded_stacks_are_the_same(UNUSED_STATE)
{
	for (const char *const *folded = released_files("*.folded"); *folded; folded++)
		assert_string_equal(output_of(probetop_path(), "--view", sibling(*folded, "session"), "--graph",
		                              graph_of(*folded), "-f", "folded"),
		                    file_text(*folded));
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* One kind of value of each sample, with its labels and lines, as pprof reads them and in a fixed order. */
static const char *samples_of(const char *profile, int value)
{
	const char *listing = output_of("go", "tool", "pprof", "-traces", "-lines", "-unit=ns",
	                                textf("-sample_index=%d", value), profile);
	char **samples =
		keep(g_regex_split_simple("^-+\\+-+\n", listing, G_REGEX_MULTILINE, 0), (GDestroyNotify)g_strfreev);

	assert_true(g_strv_length(samples) > 2);
	qsort(samples + 1, g_strv_length(samples) - 1, sizeof *samples, compare_texts);
	return textf("%s\n%s", text_match(listing, "^Type: .*"),
	             (char *)keep(g_strjoinv("\n", samples + 1), g_free));
}

static void pprof_reads_the_same_samples(UNUSED_STATE)
{
	const char *today = scratch_path("today.pprof");

	for (const char *const *profile = released_files("*.pprof"); *profile; profile++) {
		const char *graph = graph_of(*profile);

		output_of(probetop_path(), "--view", sibling(*profile, "session"), "--graph", graph, "-f", "pprof",
		          "-o", today);
		for (int value = 0; value < (g_str_equal(graph, "stacks") ? 1 : 2); value++)
			assert_string_equal(samples_of(today, value), samples_of(*profile, value));
	}
}

/* The layout of text may change. */
static void text_still_has_every_name_and_number(UNUSED_STATE)
{
	for (const char *const *text = released_files("*.txt"); *text; text++) {
		const char *today = output_of(probetop_path(), "--view", sibling(*text, "session"), "-f", "text");

		for (char **word = keep(g_strsplit_set(file_text(*text), " \n,:()", 0), (GDestroyNotify)g_strfreev);
		     *word; word++)
			if (strpbrk(*word, "_0123456789"))
				assert_contains(today, *word);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_key_of_a_report_keeps_its_value),
		TEST(a_report_opens_as_a_session),
		TEST(saving_again_loses_nothing),
		TEST(folded_stacks_are_the_same),
		TEST(pprof_reads_the_same_samples),
		TEST(text_still_has_every_name_and_number),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
