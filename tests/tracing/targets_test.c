/* Running processes and binaries as targets: who is counted, and who is left alone. */
#include "tests/support/support.h"

#include <unistd.h>

static void order(Child *crowd, const char *orders, int line)
{
	child_send(crowd, textf("%s\n", orders));
	child_wait_for_out(crowd, textf("^obeyed %d$", line));
}

static void hits_equal_the_calls_of_a_running_process(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "250");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--count", "leaf", "--count", "proc_*",
	                                 "--count", "never_called");
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	assert_int_equal(report_hits(report, "leaf"), fixture_number(fixture, "leaf"));
	assert_int_equal(report_hits(report, "proc_often"), fixture_number(fixture, "proc_often"));
	assert_int_equal(report_hits(report, "proc_seldom"), fixture_number(fixture, "proc_seldom"));
	assert_int_equal(report_hits(report, "never_called"), 0);
	assert_string_equal(text_at(report, "probes.0.name"), "leaf");
	assert_int_equal(number_at(report, "target.pid"), child_pid(fixture));
	assert_nothing_lost(report);
}

static void a_process_is_found_by_name(UNUSED_STATE)
{
	const char *name = textf("a-name-longer-than-comm-%d", getpid());
	Child *fixture = fixture_start(private_copy_as(fixture_path("paths"), name));
	Child *probetop = probetop_start("-p", name, "--count", "leaf");
	fixture_finish(fixture);
	assert_int_equal(report_hits(probetop_finish(probetop), "leaf"), fixture_number(fixture, "leaf"));
}

static void another_process_of_the_same_binary_is_untouched(UNUSED_STATE)
{
	Child *bystander = fixture_start("paths", "7");
	Child *fixture = fixture_start("paths");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--count", "leaf");
	assert_true(process_patched_bytes(child_pid(fixture)) > 0);
	assert_int_equal(process_patched_bytes(child_pid(bystander)), 0);
	fixture_finish(bystander);
	fixture_finish(fixture);
	assert_int_equal(report_hits(probetop_finish(probetop), "leaf"), fixture_number(fixture, "leaf"));
}

static void old_and_new_threads_are_counted(UNUSED_STATE)
{
	Child *crowd = fixture_start("crowd");
	order(crowd, "ttt", 1);
	Child *probetop = probetop_start("-p", child_pid_text(crowd), "--stacks", "task");
	order(crowd, "tttww", 2);
	fixture_finish(crowd);
	json_t *report = probetop_finish(probetop);
	int64_t calls = fixture_number(crowd, "own");
	assert_int_equal(report_hits(report, "task"), calls);
	assert_int_equal(stacks_count(report_stacks(report, "task"), "task<work<member"), calls / 7 * 6);
	assert_int_equal(stacks_count_complete(report_stacks(report, "task")), calls);
}

static void existing_children_and_grandchildren_are_counted(UNUSED_STATE)
{
	Child *crowd = fixture_start("crowd");
	order(crowd, "fg", 1);
	Child *probetop = probetop_start("-p", child_pid_text(crowd), "--stacks", "task");
	order(crowd, "w", 2);
	fixture_finish(crowd);
	json_t *report = probetop_finish(probetop);
	int64_t calls = fixture_number(crowd, "own") + fixture_number(crowd, "children");
	assert_int_equal(report_hits(report, "task"), calls);
	assert_int_equal(stacks_count_complete(report_stacks(report, "task")), calls);
}

/* The parent never calls `child_task`, so the run ends only once the child is being traced. */
static void a_new_child_is_followed_and_its_unobserved_time_reported(UNUSED_STATE)
{
	Child *crowd = fixture_start("crowd");
	Child *probetop =
		probetop_start("-p", child_pid_text(crowd), "--stacks", "child_task", "--max-hits", "1");
	order(crowd, "f", 1);
	int line = 1;
	WAIT_UNTIL((order(crowd, "w", ++line), !child_running(probetop)));
	json_t *report = probetop_finish(probetop);
	assert_all_complete(report_stacks(report, "child_task"), "child_task<work<member", 1);
	assert_int_equal(report_hits(report, "child_task"), 1);
	assert_int_equal(number_at(report, "target.children"), 1);
	assert_int_equal(number_at(report, "target.missed_children"), 0);
	assert_true(number_at(report, "target.unobserved_ns") > 0);
}

static void brief_children_are_counted_or_reported(UNUSED_STATE)
{
	Child *crowd = fixture_start("crowd");
	Child *probetop = probetop_start("-p", child_pid_text(crowd), "--count", "task");
	order(crowd, "bbbbbbbbbbbbbbbbbbbb", 1);
	fixture_finish(crowd);
	json_t *report = probetop_finish(probetop);
	int64_t calls = fixture_number(crowd, "children");
	assert_int_equal(number_at(report, "target.children"), calls);
	assert_in_range(report_hits(report, "task"), 0, calls - number_at(report, "target.missed_children"));
	if (report_hits(report, "task") < calls)
		assert_true(number_at(report, "target.missed_children") + number_at(report, "target.unobserved_ns") >
		            0);
}

static void no_follow_leaves_children_alone(UNUSED_STATE)
{
	Child *crowd = fixture_start("crowd");
	order(crowd, "ft", 1);
	Child *probetop = probetop_start("-p", child_pid_text(crowd), "--no-follow", "--count", "task");
	assert_int_equal(process_patched_bytes((pid_t)fixture_number(crowd, "forked")), 0);
	order(crowd, "fw", 2);
	fixture_finish(crowd);
	assert_int_equal(report_hits(probetop_finish(probetop), "task"), fixture_number(crowd, "own"));
}

static void a_binary_is_traced_in_every_process_now_and_later(UNUSED_STATE)
{
	const char *binary = private_copy(fixture_path("paths"));
	Child *earlier = fixture_start(binary, "30");
	Child *probetop = probetop_start(binary, "--stacks", "leaf");
	Child *later = fixture_start(binary, "11");
	fixture_finish(earlier);
	fixture_finish(later);
	json_t *report = probetop_stop(probetop);
	int64_t calls = fixture_number(earlier, "leaf") + fixture_number(later, "leaf");
	assert_int_equal(report_hits(report, "leaf"), calls);
	assert_int_equal(stacks_count(report_stacks(report, "leaf"), "main"), calls);
	assert_int_equal(stacks_count_complete(report_stacks(report, "leaf")), calls);
}

static void a_binary_is_found_in_the_path(UNUSED_STATE)
{
	const char *binary = private_copy_as(fixture_path("paths"), "bin/by-name");
	Child *probetop =
		child_start(ARGV(probetop_path(), "-f", "json", "by-name", "--count", "leaf"),
	                &(ChildOptions){.environment = ARGV(textf("PATH=%s", scratch_path("bin")))});
	probetop_wait_until_tracing(probetop);
	Child *fixture = fixture_start(binary);
	fixture_finish(fixture);
	assert_int_equal(report_hits(probetop_stop(probetop), "leaf"), fixture_number(fixture, "leaf"));
}

static void max_hits_ends_the_run_exactly(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "1000");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "leaf", "--max-hits", "37");
	fixture_go(fixture);
	json_t *report = probetop_finish(probetop);
	assert_int_equal(report_hits(report, "leaf"), 37);
	assert_int_equal(stacks_count(report_stacks(report, "leaf"), ""), 37);
	fixture_finish(fixture);
}

static void two_tracers_do_not_disturb_each_other(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "10");
	Child *staying = probetop_start("-p", child_pid_text(fixture), "--count", "leaf");
	Child *leaving = probetop_start("-p", child_pid_text(fixture), "--count", "leaf");
	fixture_go(fixture);
	child_wait_for_out(fixture, "^finished 10$");
	json_t *first_half = probetop_stop(leaving);
	fixture_go(fixture);
	fixture_finish(fixture);
	assert_int_equal(report_hits(first_half, "leaf"), fixture_number(fixture, "leaf") / 2);
	assert_int_equal(report_hits(probetop_finish(staying), "leaf"), fixture_number(fixture, "leaf"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(hits_equal_the_calls_of_a_running_process),
		TEST(a_process_is_found_by_name),
		TEST(another_process_of_the_same_binary_is_untouched),
		TEST(old_and_new_threads_are_counted),
		TEST(existing_children_and_grandchildren_are_counted),
		TEST(a_new_child_is_followed_and_its_unobserved_time_reported),
		TEST(brief_children_are_counted_or_reported),
		TEST(no_follow_leaves_children_alone),
		TEST(a_binary_is_traced_in_every_process_now_and_later),
		TEST(a_binary_is_found_in_the_path),
		TEST(max_hits_ends_the_run_exactly),
		TEST(two_tracers_do_not_disturb_each_other),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
