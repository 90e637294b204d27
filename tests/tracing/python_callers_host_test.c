/* in() and `caller` see Python's frames. The expected counts are those of Python's own tracebacks. */
#include "tests/support/python.h"
#include "tests/support/support.h"

static int64_t calls_through(json_t *tracebacks, const char *function)
{
	const char *path;
	json_t *count;
	int64_t sum = 0;

	json_object_foreach (tracebacks, path, count)
		sum += strstr(textf("<%s", path), textf("<%s /", function)) ? json_integer_value(count) : 0;
	assert_true(sum > 0);
	return sum;
}

static void in_and_caller_name_python_functions(UNUSED_STATE)
{
	const char *const *functions = ARGV("descend", "Shelf.größe", "through_c");
	Child *script = fixture_start(SYSTEM_PYTHON, python_script("stacks.py"));
	Child *probetop =
		probetop_start("-p", child_pid_text(script), "--count", "libc:getppid if in(descend)", "--count",
	                   "libc:getppid if in(Shelf.größe)", "--count",
	                   "libc:getppid if in(through_c) && retval > 0", "--count", "libc:getppid by caller");

	fixture_finish(script);

	json_t *report = probetop_finish(probetop);
	json_t *tracebacks = parse_json(text_match(child_out(script), "^\\{.*\\}$"));
	json_t *probes = array_at(report, "probes"), *by_caller = find_by(probes, "by", "caller");

	for (int i = 0; functions[i]; i++) {
		json_t *probe =
			find_by(probes, "condition", textf("in(%s)%s", functions[i], i == 2 ? " && retval > 0" : ""));

		assert_int_equal(number_at(probe, "hits"), calls_through(tracebacks, functions[i]));
		assert_contains(text_at(probe, "note"), "a Python function");
	}
	assert_int_equal(json_array_size(array_at(by_caller, "groups")), 1);
	assert_string_equal(text_at(by_caller, "groups.0.key.caller"), "mark");
	assert_int_equal(number_at(by_caller, "groups.0.hits"), calls_through(tracebacks, "mark"));
	assert_nothing_lost(report);
}

static void an_extensions_calls_are_its_python_callers_and_a_librarys_stay_its_own(UNUSED_STATE)
{
	Child *script = fixture_start(SYSTEM_PYTHON, python_script("stacks.py"));
	Child *probetop = probetop_start("-p", child_pid_text(script), "--count", "sqlite3_close_v2 by caller",
	                                 "--count", "sqlite3VdbeExec by caller");

	fixture_finish(script);

	json_t *report = probetop_finish(probetop);
	json_t *closing = report_probe(report, "sqlite3_close_v2");

	assert_string_equal(text_at(closing, "groups.0.key.caller"), "through_c");
	assert_int_equal(number_at(closing, "groups.0.hits"), number_at(closing, "hits"));
	assert_matches(text_at(report_probe(report, "sqlite3VdbeExec"), "groups.0.key.caller"), "sqlite3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(in_and_caller_name_python_functions),
		TEST(an_extensions_calls_are_its_python_callers_and_a_librarys_stay_its_own),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
