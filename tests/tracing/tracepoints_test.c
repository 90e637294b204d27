/* Tracepoints for one process, against what the fixture is known to do. */
#include "tests/support/support.h"

#include <fcntl.h>

#define ROUNDS 5

static size_t count_events(const json_t *report, const char *probe, const char *path, const char *text)
{
	const json_t *events = array_at(report, "events");
	size_t count = 0;
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);
		count += g_str_equal(text_at(event, "probe"), probe) && g_str_equal(text_at(event, path), text);
	}
	return count;
}

/* What happened to one thread, as a letter each: it sleeps, is woken, is switched in, exits. */
static const char *life_of(const json_t *report, const char *tid)
{
	const json_t *events = array_at(report, "events");
	GString *life = g_string_new(NULL);
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);
		const char *probe = text_at(event, "probe");
		if (g_str_equal(probe, "sched:sched_switch") && g_str_equal(text_at(event, "args.prev_pid"), tid))
			g_string_append(life, g_str_equal(text_at(event, "args.prev_state"), "S") ? "S" : "");
		else if (g_str_equal(probe, "sched:sched_switch") &&
		         g_str_equal(text_at(event, "args.next_pid"), tid))
			g_string_append_c(life, 'I');
		else if (g_str_equal(probe, "sched:sched_waking") && g_str_equal(text_at(event, "args.pid"), tid))
			g_string_append_c(life, 'W');
		else if (g_str_equal(probe, "sched:sched_process_exit") &&
		         g_str_equal(text_at(event, "args.pid"), tid))
			g_string_append_c(life, 'X');
	}
	return keep(g_string_free(life, FALSE), g_free);
}

static void check_system_calls(const json_t *report)
{
	assert_int_equal(report_hits(report, "syscalls:sys_enter_read"), ROUNDS);
	assert_int_equal(count_events(report, "syscalls:sys_enter_read", "args.count", "1234"), ROUNDS);
	assert_matches(
		text_at(find_by(array_at(report, "events"), "probe", "syscalls:sys_enter_read"), "args.buf"), "^0x");
	assert_int_equal(count_events(report, "syscalls:sys_enter_openat", "args.filename", "\"/dev/zero\""), 1);
	assert_int_equal(count_events(report, "syscalls:sys_enter_openat", "args.dfd", textf("%d", AT_FDCWD)), 1);

	const json_t *stacks = report_stacks(report, "syscalls:sys_enter_read");
	assert_int_equal(stacks_count(stacks, "read<read_zeros<main"), ROUNDS);
	assert_int_equal(stacks_count_complete(stacks), ROUNDS);
}

static void tracepoints_follow_one_process_whoever_fires_them(UNUSED_STATE)
{
	Child *fixture = fixture_start("reader", G_STRINGIFY(ROUNDS), "1");
	Child *bystander = fixture_start("reader", G_STRINGIFY(ROUNDS));
	Child *probetop =
		probetop_start("-p", child_pid_text(fixture), "--events", "t:sched:*", "--events",
	                   "t:syscalls:sys_enter_read if count == 1234", "--stacks", "t:syscalls:sys_enter_read",
	                   "--events", "tracepoint:syscalls:sys_enter_openat if args->filename == \"/dev/zero\"",
	                   "--stacks", "t:sched:sched_switch");
	fixture_finish(bystander);
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	check_system_calls(report);

	/* This test wakes it first, then a timer does for each round. */
	assert_matches(life_of(report, child_pid_text(fixture)), "^WI(I*S?WI*){" G_STRINGIFY(ROUNDS) ",}.*X");
	assert_matches(life_of(report, textf("%ld", (long)fixture_number(fixture, "waiter"))), "^I.*SWI.*X");
	assert_lacks(life_of(report, child_pid_text(bystander)), "X");
	assert_true(stacks_count(report_stacks(report, "sched:sched_switch"), "nanosleep<doze<main") >=
	            ROUNDS / 2);
	assert_true(flag_at(report_stacks(report, "sched:sched_switch"), "0.frames.0.kernel"));
	for (size_t i = 0; i < json_array_size(array_at(report, "events")); i++)
		assert_int_not_equal(number_at(json_array_get(array_at(report, "events"), i), "pid"),
		                     child_pid(probetop));
	assert_nothing_lost(report);
}

/* With interrupts off, the kernel has room for only one new string at first, on each CPU. */
static void switches_are_grouped_by_two_strings(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--count", "t:sched:sched_switch by prev_comm,next_comm", "--", fixture_path("naps"));
	const json_t *probe = report_probe(report, "sched:sched_switch");

	assert_non_null(find_by(array_at(probe, "groups"), "key.prev_comm", "naps"));
	assert_true(number_at(probe, "ungrouped_hits") < number_at(probe, "hits") / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(tracepoints_follow_one_process_whoever_fires_them),
	                                   TEST(switches_are_grouped_by_two_strings)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
