/* Times are the kernel's own, whichever process is in a time namespace with an offset. */
#include "tests/support/support.h"

#include <time.h>

#define SHIFTED "unshare", "--time", "--monotonic", "86400", "--fork"

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void check_times(Child *probetop, Child *fixture, int64_t before_ns)
{
	json_t *report = probetop_finish(probetop);
	int64_t started_ns = number_at(report, "started_ns");
	int64_t elapsed_ns = number_at(report, "elapsed_ns");

	assert_in_range(started_ns, before_ns, now_ns() - elapsed_ns);
	assert_int_equal(json_array_size(array_at(report, "events")), fixture_number(fixture, "naps"));
	assert_in_range(number_at(report, "events.0.time_ns"), started_ns, started_ns + elapsed_ns);
	assert_in_range(stacks_sum(array_at(report, "offcpu"), "nap<main", "sum_ns"),
	                fixture_number(fixture, "naps") * 10000000,
	                fixture_number(fixture, "napped") * 1000 + 1000000);
	assert_in_range(number_at(report, "leaks.stacks.0.age_ns"), fixture_number(fixture, "napped") * 1000,
	                now_ns() - started_ns);
}

static void probetop_is_in_one(UNUSED_STATE)
{
	int64_t before_ns = now_ns();
	Child *probetop = child_run(ARGV(SHIFTED, probetop_path(), "-f", "json", "--offcpu", "--leaks",
	                                 "--events", "nap", "--", fixture_path("busy"), "1"),
	                            NULL);

	check_times(probetop, probetop, before_ns);
}

static void the_target_is_in_one(UNUSED_STATE)
{
	int64_t before_ns = now_ns();
	Child *unshare = child_start(ARGV(SHIFTED, fixture_path("busy"), "1"), NULL);

	child_wait_for_out(unshare, "^ready$");

	Child *probetop = probetop_start("-p", textf("%d", process_first_child(child_pid(unshare))), "--offcpu",
	                                 "--leaks", "--events", "nap");

	fixture_finish(unshare);
	check_times(probetop, unshare, before_ns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(probetop_is_in_one), TEST(the_target_is_in_one)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
