#include "tests/support/support.h"

static void the_master_pid_of_nginx_gives_its_worker_with_complete_stacks(UNUSED_STATE)
{
	Nginx nginx = nginx_start();
	Child *probetop = probetop_start("-p", child_pid_text(nginx.master), "--profile=2000");
	child_succeed(nginx_load(nginx, 2));
	const json_t *stacks = array_at(probetop_stop(probetop), "profile");
	int64_t samples = stacks_count(stacks, "");
	assert_true(samples >= 100);
	assert_true(stacks_count(stacks, "ngx_process_events_and_timers") >= samples * 9 / 10);
	assert_true(stacks_count(stacks, "deflate") >= samples / 40);
	assert_true(stacks_count_complete(stacks) >= samples * 99 / 100);
}

static void a_launched_command_is_sampled_without_its_children_on_request(UNUSED_STATE)
{
	Child *probetop = probetop_run("-f", "json", "--no-follow", "--profile=1000", "--offcpu", "--",
	                               fixture_path("busy"), "50");
	json_t *report = probetop_finish(probetop);
	int64_t naps = fixture_number(probetop, "naps");
	assert_sampled(array_at(report, "profile"), "compute<render", 2 * 50);
	assert_int_equal(stacks_count(array_at(report, "profile"), "in_child"), 0);
	assert_in_range(stacks_count(array_at(report, "offcpu"), "nap<main"), naps - 2, naps);
}

static void a_wait_that_never_ends_is_counted(UNUSED_STATE)
{
	Child *fixture = fixture_start("busy");
	WAIT_UNTIL(process_state(child_pid(fixture)) == 'S');
	json_t *report = probetop_json("-p", child_pid_text(fixture), "--offcpu", "-d", "0.3");
	assert_true(stacks_sum(array_at(report, "offcpu"), "fixture_ready<main", "sum_ns") >= 300000000);
	assert_int_equal(stacks_count(array_at(report, "offcpu"), "stuck"), 1);
}

static void a_session_has_the_names_of_its_first_samples_too(UNUSED_STATE)
{
	const char *session = scratch_path("named.session");
	Child *fixture = fixture_start("busy", "forever");
	fixture_go(fixture);
	Child *probetop = child_start(ARGV(probetop_path(), "-b", "-p", child_pid_text(fixture), "--profile=1000",
	                                   "-i", "0.1", "--save", session),
	                              NULL);
	child_wait_for_out(probetop, "^ +compute ");
	child_signal(probetop, SIGINT);
	child_succeed(probetop);
	assert_null(text_match(file_text(session), "\"0xffff|libc\\.so\\.6\\+0x"));

	const json_t *stacks = array_at(probetop_json("--view", session), "profile");
	assert_true(stacks_count(stacks, "compute") > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_master_pid_of_nginx_gives_its_worker_with_complete_stacks),
		TEST(a_launched_command_is_sampled_without_its_children_on_request),
		TEST(a_wait_that_never_ends_is_counted),
		TEST(a_session_has_the_names_of_its_first_samples_too),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
