#include "tests/support/planted.h"

#include "tests/support/report.h"

#include <errno.h>

#define MS 1000000

static void release_json(void *value)
{
	json_decref(value);
}

json_t *events_with(const json_t *report, const char *probe, const char *path, const char *text)
{
	json_t *found = keep(json_array(), release_json), *event;
	size_t i;

	json_array_foreach (array_at(report, "events"), i, event) {
		const json_t *value = member_at(event, path);
		const char *spelt =
			json_is_integer(value) ? textf("%lld", json_integer_value(value)) : json_string_value(value);

		if (strstr(text_at(event, "probe"), probe) && g_strcmp0(spelt, text) == 0)
			json_array_append(found, event);
	}
	return found;
}

json_t *event_with(const json_t *report, const char *probe, const char *path, const char *text)
{
	json_t *events = events_with(report, probe, path, text);

	if (json_array_size(events) != 1)
		fail_test("%zu events of %s have %s = %s: %.6000s", json_array_size(events), probe, path, text,
		          describe_json(array_at(report, "events")));
	return json_array_get(events, 0);
}

json_t *group_with(const json_t *report, const char *probe, const char *key)
{
	json_t *each, *group;
	size_t i, j;

	json_array_foreach (array_at(report, "probes"), i, each) {
		json_array_foreach (g_str_equal(text_at(each, "name"), probe) ? member_at(each, "groups") : NULL, j,
		                    group) {
			if (strstr(keep(json_dumps(member_at(group, "key"), JSON_COMPACT), free), key))
				return group;
		}
	}
	fail_test("no group of %s has %s", probe, key);
}

static const char *reported(Child *fixture, const char *key)
{
	return textf("%" G_GINT64_FORMAT, fixture_number(fixture, key));
}

static void check_programs(const json_t *report, Child *fixture)
{
	const json_t *exec = event_with(report, "syscall:execve", "pid", reported(fixture, "exited"));
	const char *exits = "sched:sched_process_exit";

	assert_string_equal(text_at(exec, "values.argv"), "sh -c exit 3 two words");
	assert_int_equal(number_at(exec, "values.ppid"), number_at(report, "target.pid"));
	assert_string_equal(text_at(event_with(report, exits, "pid", reported(fixture, "exited")), "args.status"),
	                    "exit 3");
	assert_string_equal(text_at(event_with(report, exits, "pid", reported(fixture, "killed")), "args.status"),
	                    "SIGKILL");
	assert_int_equal(
		number_at(event_with(report, "signal:", "values.to_pid", reported(fixture, "killed")), "values.sig"),
		SIGKILL);
}

static void check_files(const json_t *report)
{
	const json_t *absent = events_with(report, "syscall:open", "values.filename", "planted.absent");
	const json_t *leaked =
		array_at(report_probe(report, "syscalls:sys_exit_openat .. syscalls:sys_enter_close"), "open");

	event_with(report, "syscall:open", "values.filename", "planted.data");
	assert_int_equal(json_array_size(absent), 4);
	assert_int_equal(number_at(absent, "0.values.retval"), -ENOENT);
	assert_int_equal(number_at(group_with(report, "syscall:openat", "{\"errno\":2}"), "latency.count"), 4);
	assert_int_equal(number_at(group_with(report, "syscall:openat", "\"comm\":\"deeds\""), "hits"), 4);
	assert_int_equal(stacks_count(leaked, "leak_descriptors"), 5);
	assert_int_equal(stacks_count(leaked, ""), 5);
}

static void check_memory(const json_t *report)
{
	const json_t *faults = report_probe(report, "exceptions:page_fault_user");

	assert_int_equal(stacks_count(array_at(faults, "stacks"), "touch_pages<fault_pages"), 25);
	assert_int_equal(stacks_count(report_stacks(report, "malloc"), "allocate_records"), 7);
	assert_int_equal(stacks_sum(report_stacks(report, "malloc"), "allocate_records", "sum"), 7 * 12345);
}

void planted_check(const json_t *report, Child *fixture)
{
	const json_t *connect = event_with(report, "sock:", "args.state", "TCP_ESTABLISHED");
	const json_t *waits = array_at(report, "offcpu");

	check_programs(report, fixture);
	check_files(report);
	check_memory(report);
	assert_int_equal(number_at(connect, "values.port"), fixture_number(fixture, "port"));
	assert_string_equal(text_at(connect, "values.peer"), "127.0.0.1");
	assert_int_equal(number_at(group_with(report, "getaddrinfo", "\"127.0.0.9\""), "latency.count"), 2);
	assert_int_equal(json_array_size(events_with(report, "getaddrinfo", "values.host", "127.0.0.9")), 2);
	assert_true(stacks_sum(waits, "wait_for_lock", "sum_ns") >= 100 * MS);
}
