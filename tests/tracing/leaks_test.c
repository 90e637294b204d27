#include "tests/tracing/heap_report.h"

static void every_allocator_function_is_tracked_in_a_running_process(UNUSED_STATE)
{
	Child *fixture = fixture_start("heap");
	json_t *report = check_leaks_of(fixture);
	assert_true(number_at(report, "leaks.older_frees") >= fixture_number(fixture, "older"));
	assert_contains(text_at(report, "leaks.allocator"), "libc");
	assert_int_equal(stacks_count(array_at(report, "leaks.stacks"), "reallocarray<by_reallocarray"), 2);
}

/* Here operator new is probed itself, and throws through its probes. */
static void new_and_delete_count_once_in_a_static_program(UNUSED_STATE)
{
	assert_int_equal(number_at(check_leaks_of(fixture_start("heap_objects-static")), "leaks.older_frees"), 0);
}

static void a_full_table_loses_blocks_but_invents_none(UNUSED_STATE)
{
	const int limit = 100;
	const int blocks = 500;
	Child *fixture = fixture_start("heap", "many", textf("%d", blocks));
	Child *probetop =
		child_start(ARGV(probetop_path(), "-b", "-f", "json", "--leaks", "-p", child_pid_text(fixture)),
	                &(ChildOptions){.environment = ARGV(textf("PROBETOP_TABLE_LIMIT=%d", limit))});
	probetop_wait_until_tracing(probetop);
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	assert_int_equal(number_at(report, "lost.allocations"), blocks - limit);
	assert_int_equal(stacks_count(array_at(report, "leaks.stacks"), ""), limit / 10);
	assert_contains(child_err(probetop), "the table holds 100 blocks");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_allocator_function_is_tracked_in_a_running_process),
		TEST(new_and_delete_count_once_in_a_static_program),
		TEST(a_full_table_loses_blocks_but_invents_none),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
