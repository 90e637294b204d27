/* System calls as points, against what the fixture is known to do. */
#include "tests/support/support.h"

#include <errno.h>

static size_t count_events(const json_t *report, const char *probe, const char *path, const char *text)
{
	const json_t *events = array_at(report, "events");
	size_t count = 0;
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);
		count += g_str_equal(text_at(event, "probe"), probe) && member_at(event, path) &&
		         g_str_equal(text_at(event, path), text);
	}
	return count;
}

static json_t *trace_fixture(const char *measure, const char *spec)
{
	Child *fixture = fixture_start("syscaller");
	Child *bystander = fixture_start("syscaller");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), measure, spec);
	fixture_finish(bystander);
	fixture_finish(fixture);
	return probetop_finish(probetop);
}

static void a_string_is_read_though_its_page_is_absent_at_the_entry(UNUSED_STATE)
{
	const char *spec = "syscall:openat if filename ~ \"/no/such/*\"";
	Child *fixture = fixture_start("syscaller");
	Child *probetop =
		probetop_start("-p", child_pid_text(fixture), "--events", spec, "--stacks", spec, "--latency", spec);
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	assert_int_equal(report_hits(report, "syscall:openat"), 4);
	assert_int_equal(number_at(report_probe(report, "syscall:openat"), "latency.count"), 4);
	assert_int_equal(count_events(report, "syscall:openat", "args.filename", "\"/no/such/page\""), 1);
	assert_int_equal(count_events(report, "syscall:openat", "args.filename", "\"/no/such/file\""), 3);
	assert_int_equal(count_events(report, "syscall:openat", "return", textf("%d", -ENOENT)), 4);
	assert_all_complete(report_stacks(report, "syscall:openat"), "syscall<open_missing<main", 4);
	assert_nothing_lost(report);
}

/* The fixture is inside a read of its input when tracing begins. */
static void a_restarted_call_counts_twice_and_one_under_way_not_at_all(UNUSED_STATE)
{
	json_t *report = trace_fixture("--events", "syscall.read.return fd retval if count == 1");
	assert_int_equal(count_events(report, "syscall:read", "args.fd", "77"), 2);
	assert_int_equal(count_events(report, "syscall:read", "return", "-512"), 1);
	assert_int_equal(count_events(report, "syscall:read", "args.fd", "0"), 0);
}

static void calls_that_tracefs_names_otherwise_have_their_arguments(UNUSED_STATE)
{
	json_t *report = trace_fixture("--events", "syscall:[uf][mns][oat][uma]*");
	assert_int_equal(count_events(report, "syscall:umount2", "args.name", "\"/no/such/mount\""), 1);
	assert_int_equal(count_events(report, "syscall:uname", "return", "0"), 1);
	assert_matches(child_out(probetop_run("-l", "syscall:newfstat")), "^syscall:fstat .*statbuf");
}

static void odd_calls_are_each_counted_once(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--latency", "syscall:*", "--events", "syscall:execve",
	                               "--", fixture_path("syscaller"), "odd");
	json_t *report = probetop_finish(probetop);
	int64_t compat = fixture_number(probetop, "compat");

	/* The launch, a child, and a child's second thread. */
	assert_int_equal(number_at(report_probe(report, "syscall:execve"), "latency.count"), 3);
	assert_int_equal(count_events(report, "syscall:execve", "args.filename", "\"/proc/self/exe\""), 2);
	assert_int_equal(number_at(report_probe(report, "syscall:clone"), "latency.count"),
	                 report_hits(report, "syscall:clone"));
	assert_int_equal(report_hits(report, "syscall:exit_group"), 3 + compat);
	assert_int_equal(number_at(report_probe(report, "syscall:exit_group"), "latency.unfinished"), 0);
	assert_int_equal(report_hits(report, "syscall:unknown"), 1);
	assert_int_equal(report_hits(report, "syscall:compat"), compat);
	assert_int_equal(report_hits(report, "syscall:writev"), 0);
	assert_nothing_lost(report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_string_is_read_though_its_page_is_absent_at_the_entry),
		TEST(a_restarted_call_counts_twice_and_one_under_way_not_at_all),
		TEST(calls_that_tracefs_names_otherwise_have_their_arguments),
		TEST(odd_calls_are_each_counted_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
