/* A return probe is used only where nothing in the process can meet the return address that it swaps. */
#include "tests/support/support.h"

static void assert_timed_at_exits(Child *probetop, Child *fixture, int64_t calls)
{
	json_t *report = probetop_finish(probetop);

	assert_int_equal(fixture_number(fixture, "result"), 1);
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_int_equal(number_at(report_probe(report, "await"), "latency.count"), calls);
	assert_lacks(text_at(report_probe(report, "await"), "sites"), "return probe");
}

static void a_handler_on_an_alternate_stack_in_another_file_is_safe(UNUSED_STATE)
{
	Child *probetop = probetop_start("--latency", "await", "--", fixture_path("interrupted-aside"));

	assert_timed_at_exits(probetop, probetop, 3);
}

static void a_handler_that_throws_is_safe(UNUSED_STATE)
{
	Child *probetop = probetop_start("--latency", "await", "--", fixture_path("interrupted-thrown"));

	assert_timed_at_exits(probetop, probetop, 1);
}

static void return_probes_give_way_when_such_a_library_is_loaded(UNUSED_STATE)
{
	Child *fixture = fixture_start("interrupted", fixture_path("libside_stack.so"));
	Child *probetop = probetop_start("--latency", "await", "-p", child_pid_text(fixture));
	long with_return_probe = process_patched_bytes(child_pid(fixture));

	fixture_go(fixture);
	WAIT_UNTIL(process_patched_bytes(child_pid(fixture)) > with_return_probe);
	child_wait_for_err(probetop, "return probes");
	fixture_finish(fixture);
	assert_timed_at_exits(probetop, fixture, 2);
}

static void processes_that_are_not_known_get_no_return_probes(UNUSED_STATE)
{
	const char *path = private_copy(fixture_path("shifty"));
	Child *probetop = probetop_start("--latency", "scaled", path);

	output_of(path, "w");

	json_t *probe = report_probe(probetop_stop(probetop), "scaled");

	assert_int_equal(number_at(probe, "latency.count"), 100);
	assert_lacks(text_at(probe, "sites"), "return probe");
}

/* An exit site finds the call that is running already, and gives way to a return probe where calls are many.
 */
static void a_running_call_is_seen_and_a_busy_function_loses_no_call_with_its_exit_site(UNUSED_STATE)
{
	Child *fixture = fixture_start("spinner");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--events", "spin", "--events", "quick");
	int64_t breakpoints = process_patched_bytes(child_pid(fixture));
	child_send(fixture, "\n\n");
	WAIT_UNTIL(process_patched_bytes(child_pid(fixture)) < breakpoints);
	child_send(fixture, "\n");
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop), *events = array_at(report, "events");
	int64_t calls = fixture_number(fixture, "calls");
	assert_int_equal(json_array_size(events), calls + 1);
	for (int64_t i = 0; i < calls; i++) {
		assert_string_equal(text_at(json_array_get(events, i), "kind"), "call");
		assert_int_equal(g_ascii_strtoll(text_at(json_array_get(events, i), "return"), NULL, 10), i + 1);
	}
	assert_string_equal(text_at(json_array_get(events, calls), "kind"), "return");
	assert_string_equal(text_at(json_array_get(events, calls), "return"), "7");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_handler_on_an_alternate_stack_in_another_file_is_safe),
		TEST(a_handler_that_throws_is_safe),
		TEST(return_probes_give_way_when_such_a_library_is_loaded),
		TEST(processes_that_are_not_known_get_no_return_probes),
		TEST(a_running_call_is_seen_and_a_busy_function_loses_no_call_with_its_exit_site),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
