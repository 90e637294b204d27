/* Stacks against gdb's, frame by frame, and the counts of a real server against its own. */
#include "tests/support/support.h"

#define REQUESTS 5000

static void check_against_gdb(const char *fixture, const char *const *ways)
{
	for (const char *const *way = ways; *way; way++) {
		Child *gdb = gdb_start("arrive", ARGV("--args", fixture_path(fixture), *way));
		json_t *stacks = probetop_stacks_across_signals("arrive", fixture_path(fixture), *way);
		assert_stack_agrees(member_at(stacks, "0"), gdb);
	}
}

static void stacks_of_gcc_code_agree_with_gdb(UNUSED_STATE)
{
	check_against_gdb("detours",
	                  ARGV("inlining", "aligned", "recursion", "callback", "alternate", "thread", "last"));
}

static void stacks_of_clang_code_agree_with_gdb(UNUSED_STATE)
{
	check_against_gdb("detours-clang", ARGV("inlining", "aligned", "signal"));
}

static void hits_in_redis_equal_its_own_command_counts(UNUSED_STATE)
{
	Redis redis = redis_start();
	Child *probetop = probetop_start("-p", child_pid_text(redis.server), "--stacks", "getCommand", "--stacks",
	                                 "setCommand", "--stacks", "dictFind");
	child_succeed(redis_load(redis, "set,get", REQUESTS));
	json_t *report = probetop_stop(probetop);
	assert_int_equal(redis_calls(redis, "get"), REQUESTS);
	assert_int_equal(report_hits(report, "getCommand"), redis_calls(redis, "get"));
	assert_int_equal(report_hits(report, "setCommand"), redis_calls(redis, "set"));
	assert_true(report_hits(report, "dictFind") > REQUESTS);
	assert_int_equal(stacks_count_complete(report_stacks(report, "dictFind")),
	                 report_hits(report, "dictFind"));
	assert_nothing_lost(report);
}

static void stacks_in_redis_agree_with_gdb(UNUSED_STATE)
{
	Redis redis = redis_start();
	Child *probetop = probetop_start("-p", child_pid_text(redis.server), "--stacks", "getCommand");
	child_succeed(redis_load(redis, "get", REQUESTS));
	json_t *stacks = report_stacks(probetop_stop(probetop), "getCommand");
	assert_int_equal(number_at(stacks, "0.count"), REQUESTS);

	Child *gdb = gdb_start("getCommand", ARGV("-p", child_pid_text(redis.server)));
	redis_cli(redis, "get", "key");
	assert_stack_agrees(member_at(stacks, "0"), gdb);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(stacks_of_gcc_code_agree_with_gdb),
		TEST(stacks_of_clang_code_agree_with_gdb),
		TEST(hits_in_redis_equal_its_own_command_counts),
		TEST(stacks_in_redis_agree_with_gdb),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
