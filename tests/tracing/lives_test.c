/* Processes that exec, fork, lose their main thread, crowd and confine themselves while traced. */
#include "tests/support/support.h"

static Child *trace_beats(Child *fixture)
{
	return probetop_start("-p", child_pid_text(fixture), "--stacks", "beat", "--latency", "beat");
}

static json_t *check_beats(Child *probetop, int64_t beats)
{
	json_t *report = probetop_finish(probetop);
	assert_int_equal(report_hits(report, "beat"), beats);
	assert_int_equal(number_at(report_probe(report, "beat"), "latency.count"), beats);
	assert_all_complete(report_stacks(report, "beat"), "beat<live", beats);
	assert_nothing_lost(report);
	return report;
}

static json_t *check_life(const char *life)
{
	Child *fixture = fixture_start("lives", life);
	Child *probetop = trace_beats(fixture);
	fixture_finish(fixture);
	return check_beats(probetop, fixture_number(fixture, "beats"));
}

static void probes_and_names_follow_an_exec(UNUSED_STATE)
{
	Child *fixture = fixture_start("lives", "exec", fixture_path("lives"), "exec", fixture_path("once"));
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "beat", "--latency", "beat",
	                                 "--stacks", "libc:malloc");
	fixture_finish(fixture);
	json_t *report = check_beats(probetop, 2 * fixture_number(fixture, "before"));
	assert_all_complete(report_stacks(report, "malloc"), "malloc<allocate_once<main", 1);
}

static void a_parent_that_forks_all_the_time_is_counted_exactly(UNUSED_STATE)
{
	json_t *report = check_life("forks");
	assert_int_equal(number_at(report, "target.children"), report_hits(report, "beat"));
}

static void a_stranger_with_a_dead_childs_pid_is_left_alone(UNUSED_STATE)
{
	Child *fixture = fixture_start("lives", "bereaved");
	Child *probetop = trace_beats(fixture);
	fixture_go(fixture);
	pid_t freed = (pid_t)fixture_number(fixture, "freed");
	Child *stranger = fixture_start("lives", "as", textf("%d", freed));
	assert_int_equal(fixture_number(stranger, "pid"), freed);
	assert_int_equal(process_patched_bytes(freed), 0);
	fixture_finish(stranger);
	fixture_finish(fixture);
	check_beats(probetop, fixture_number(fixture, "beats"));
}

static void a_process_whose_main_thread_is_gone_can_be_attached(UNUSED_STATE)
{
	Child *fixture = fixture_start("lives", "headless");
	fixture_go(fixture);
	WAIT_UNTIL(process_state(child_pid(fixture)) == 'Z');
	Child *probetop = trace_beats(fixture);
	fixture_finish(fixture);
	check_beats(probetop, fixture_number(fixture, "beats") / 2);
}

/* The kernel stops reporting hits with the main thread, so probetop attaches again and then tells of the gap.
 */
static void a_main_thread_may_exit_while_traced(UNUSED_STATE)
{
	Child *fixture = fixture_start("lives", "headless");
	Child *probetop = trace_beats(fixture);
	fixture_go(fixture);
	WAIT_UNTIL(process_state(child_pid(fixture)) == 'Z');
	child_wait_for_err(probetop, "main thread");
	fixture_finish(fixture);
	check_beats(probetop, fixture_number(fixture, "beats"));
}

/* In such a rush the kernel can fail to allocate a thread's storage. The hit must then be counted as lost. */
static void a_thousand_threads_are_counted(UNUSED_STATE)
{
	Child *fixture = fixture_start("lives", "throng");
	Child *probetop = trace_beats(fixture);
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	int64_t beats = fixture_number(fixture, "beats");
	int64_t hits = report_hits(report, "beat");
	assert_int_equal(hits + number_at(report, "lost.hits"), beats);
	/* On 6.1 the loss has no bound: it lasts as long as the holder of a per-CPU lock stays preempted. */
	bool has_storage_lock = g_regex_match_simple("^6\\.1(-|$)", g_getenv("TEST_GUEST") ?: "", 0, 0);
	assert_in_range(hits, has_storage_lock ? 1 : beats - beats / 100, beats);
	assert_all_complete(report_stacks(report, "beat"), "beat<live", hits);
}

static void a_target_under_a_seccomp_filter_survives(UNUSED_STATE)
{
	check_life("confined");
}

static void a_target_that_confines_itself_later_survives(UNUSED_STATE)
{
	check_life("confined-later");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(probes_and_names_follow_an_exec),
		TEST(a_parent_that_forks_all_the_time_is_counted_exactly),
		TEST(a_stranger_with_a_dead_childs_pid_is_left_alone),
		TEST(a_process_whose_main_thread_is_gone_can_be_attached),
		TEST(a_main_thread_may_exit_while_traced),
		TEST(a_thousand_threads_are_counted),
		TEST(a_target_under_a_seccomp_filter_survives),
		TEST(a_target_that_confines_itself_later_survives),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
