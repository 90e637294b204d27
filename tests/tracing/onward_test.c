/* Functions that run on into other functions, with no jump. */
#include "tests/support/support.h"

/* Calls and returns in every two rounds of the fixture. */
static const struct {
	const char *name;
	int calls;
	int returns;
} FUNCTIONS[] = {
	{"plain", 2, 2},    {"plain_target", 4, 4}, {"checked", 2, 2},        {"checked_target", 3, 3},
	{"refusal", 1, 1},  {"popping", 2, 2},      {"popping_target", 4, 4}, {"enclosing", 2, 2},
	{"enclosed", 4, 4}, {"calling", 2, 1},      {"calling_target", 1, 1},
};

static void a_function_and_the_one_it_runs_into_are_both_timed(UNUSED_STATE)
{
	const char *const *arguments = ARGV(probetop_path(), "-b", "-f", "json");
	for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++)
		arguments = argv_join(arguments, ARGV("--latency", FUNCTIONS[i].name));
	Child *probetop = child_run(argv_join(arguments, ARGV("--", fixture_path("onward"))), NULL);
	json_t *report = probetop_finish(probetop);
	int64_t pairs = fixture_number(probetop, "rounds") / 2;

	assert_int_equal(fixture_number(probetop, "sum"),
	                 fixture_number(child_run(ARGV(fixture_path("onward")), NULL), "sum"));
	for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++) {
		const json_t *probe = report_probe(report, FUNCTIONS[i].name);
		int64_t calls = pairs * FUNCTIONS[i].calls, returns = pairs * FUNCTIONS[i].returns;
		if (number_at(probe, "hits") != calls || number_at(probe, "latency.count") != returns ||
		    number_at(probe, "latency.unfinished") != calls - returns)
			fail_test("%d calls and %d returns were expected: %s", (int)calls, (int)returns,
			          describe_json(probe));
	}
}

static void direct_calls_of_the_second_are_no_events_of_the_first(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--events", "checked", "--", fixture_path("onward"));
	json_t *events = array_at(probetop_finish(probetop), "events");

	assert_int_equal(json_array_size(events), fixture_number(probetop, "rounds"));
	for (size_t i = 0; i < json_array_size(events); i++)
		assert_string_equal(text_at(json_array_get(events, i), "kind"), "call");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_function_and_the_one_it_runs_into_are_both_timed),
		TEST(direct_calls_of_the_second_are_no_events_of_the_first),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
