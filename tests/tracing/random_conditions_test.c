#include "tests/support/formula.h"
#include "tests/support/support.h"

static int64_t untested_hits(const json_t *probe)
{
	const char *note = json_string_value(member_at(probe, "note"));
	const char *count = note ? text_match(note, "(\\d+) hits left out") : NULL;

	return count ? g_ascii_strtoll(count, NULL, 10) : 0;
}

static void random_conditions_agree_with_a_plain_evaluator(UNUSED_STATE)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(61);
	const Formula *formulas[JUDGED_FUNCTIONS];
	const char *const *arguments = ARGV(probetop_path(), "-b", "-f", "json");

	for (int i = 0; i < JUDGED_FUNCTIONS; i++) {
		formulas[i] = formula_random(random);
		arguments = argv_join(arguments,
		                      ARGV("--count", textf("judged_%d if %s", 100 + i, formula_text(formulas[i]))));
	}

	json_t *report =
		probetop_finish(child_run(argv_join(arguments, ARGV("--", fixture_path("judged"))), NULL));

	assert_nothing_lost(report);
	for (int i = 0; i < JUDGED_FUNCTIONS; i++) {
		const json_t *probe = report_probe(report, textf("judged_%d", 100 + i));
		int expected[TRUTH_YES + 1] = {0};

		for (unsigned j = 0; j < JUDGED_CALLS; j++) {
			JudgedCall call = judged_call(j);

			expected[formula_truth(formulas[i], &call)]++;
		}
		if (number_at(probe, "hits") != expected[TRUTH_YES] ||
		    untested_hits(probe) != expected[TRUTH_UNKNOWN])
			fail_test("expected %d hits and %d untested: %s", expected[TRUTH_YES], expected[TRUTH_UNKNOWN],
			          describe_json(probe));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(random_conditions_agree_with_a_plain_evaluator)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
