/* The basic tier, against the fixtures' own figures. The Linux 5.10 guests run this on the portable file. */
#include "tests/support/basic.h"
#include "tests/support/planted.h"
#include "tests/support/support.h"
#include "tests/tracing/heap_report.h"

#define HZ 250
#define EACH_MS 200

static void counts_are_exact_and_stacks_complete_without_frame_pointers(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	Child *fixture = fixture_start("paths", "100");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "leaf", "--save", session);

	fixture_finish(fixture);

	const json_t *reports[] = {probetop_finish(probetop), probetop_json("--view", session)};

	for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
		assert_true(flag_at(reports[i], "basic_tier"));
		assert_int_equal(report_hits(reports[i], "leaf"), fixture_number(fixture, "leaf"));
		assert_all_complete(report_stacks(reports[i], "leaf"), "leaf<proc_often<main", 300);
		assert_all_complete(report_stacks(reports[i], "leaf"), "leaf<inlined_step<proc_seldom<main", 100);
		assert_nothing_lost(reports[i]);
	}
}

static void a_method_that_throws_is_timed_and_unharmed(UNUSED_STATE)
{
	Child *probetop =
		probetop_run("-f", "json", "--latency", "Account::withdraw", "--events",
	                 "Account::withdraw amount this->balance retval", "--", fixture_path("account"));
	const json_t *report = probetop_finish(probetop);
	const json_t *timed = member_at(report, "probes.0"),
				 *second = event_with(report, "withdraw", "args.amount", "2");

	assert_int_equal(fixture_number(probetop, "refused"), 10);
	assert_int_equal(fixture_number(probetop, "balance"), 1000 - 465 + 165);
	assert_int_equal(number_at(timed, "hits"), 30);
	assert_int_equal(number_at(timed, "latency.count"), 20);
	assert_int_equal(number_at(timed, "latency.unfinished"), 10);
	assert_true(number_at(timed, "latency.min_ns") >= 1000000);
	assert_contains(stack_text(member_at(timed, "latency.slowest.0")), "Account::withdraw(long)<main");
	assert_int_equal(json_array_size(array_at(report, "events")), 30);
	assert_string_equal(text_at(second, "args.this->balance"), "999");
	assert_string_equal(text_at(second, "return"), "997");
	assert_nothing_lost(report);
}

static void hits_are_tested_and_grouped_by_strings(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--hist", "sell amount by item if shop == 1", "--", fixture_path("sales"));

	assert_int_equal(report_hits(report, "sell"), 100);
	assert_int_equal(number_at(group_with(report, "sell", "\"tea\""), "hits"), 50);
	assert_int_equal(number_at(group_with(report, "sell", "\"tea\""), "hist.sum"), 50 * (1 - 10 + 147));
}

static void the_line_that_bash_reads_is_among_the_schedulers_events(UNUSED_STATE)
{
	Child *bash = child_start(ARGV("env", "PS1=ready>", "HISTFILE=", private_copy("bash"), "--norc", "-i"),
	                          &(ChildOptions){.has_no_terminal = true});

	child_wait_for_err(bash, "ready>");
	WAIT_UNTIL(process_state(child_pid(bash)) == 'S');

	Child *probetop = probetop_start("-p", child_pid_text(bash), "--events", "readline%return retval:string",
	                                 "--events", "t:sched:sched_switch", "--events", "t:sched:sched_waking");

	child_send(bash, "echo first\n");
	child_wait_for_out(bash, "^first$");
	WAIT_UNTIL(process_state(child_pid(bash)) == 'S');

	const json_t *report = probetop_stop(probetop);
	int64_t line_ns = number_at(event_with(report, "readline", "return", "\"echo first\""), "time_ns");
	const json_t *left = events_with(report, "sched_switch", "args.prev_pid", child_pid_text(bash));

	assert_true(number_at(events_with(report, "sched_waking", "args.pid", child_pid_text(bash)),
	                      "0.time_ns") < line_ns);
	assert_true(number_at(json_array_get(left, json_array_size(left) - 1), "time_ns") > line_ns);
	assert_string_equal(text_at(left, "0.values.prev_comm"), "bash");
	assert_nothing_lost(report);
}

static void threads_and_children_are_sampled_into_a_flame_graph(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	Child *fixture = fixture_start("busy", G_STRINGIFY(EACH_MS));
	Child *probetop =
		probetop_start("-p", child_pid_text(fixture), textf("--profile=%d", HZ), "--save", session);

	fixture_finish(fixture);

	const json_t *report = probetop_finish(probetop), *stacks = array_at(report, "profile");

	assert_sampled(stacks, "compute<parse<main", HZ * EACH_MS / 1000);
	assert_sampled(stacks, "compute<render", 2 * HZ * EACH_MS / 1000);
	assert_sampled(stacks, "compute<in_child", HZ * EACH_MS / 1000);
	assert_matches(stacks_text(stacks), "vfs_read<.*<read_zeros<main<");
	assert_nothing_lost(report);
	assert_matches(output_of(probetop_path(), "--view", session, "-f", "svg"), "(?s)<svg.*render.*</svg>");
}

static void blocks_that_are_never_freed_are_listed(UNUSED_STATE)
{
	check_leaks_of(fixture_start(private_copy(fixture_path("heap-static")), "many", "50"));
}

static void the_tier_is_named_and_so_is_the_kernel_for_what_it_lacks(UNUSED_STATE)
{
	const char *doctor = output_of(probetop_path(), "--doctor");
	Child *offcpu = probetop_run("-b", "--offcpu", "--", fixture_path("paths"));

	assert_matches(doctor, "^Linux .*: basic tier$");
	assert_matches(doctor, "^uprobes +yes");
	assert_matches(doctor, "^context switches +no .*6\\.1 or later");
	assert_int_equal(child_wait(offcpu), 1);
	assert_contains(child_err(offcpu), "the basic tier lacks this: it takes Linux 6.1 or later");
	assert_string_equal(child_out(offcpu), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(counts_are_exact_and_stacks_complete_without_frame_pointers),
		TEST(a_method_that_throws_is_timed_and_unharmed),
		TEST(hits_are_tested_and_grouped_by_strings),
		TEST(the_line_that_bash_reads_is_among_the_schedulers_events),
		TEST(threads_and_children_are_sampled_into_a_flame_graph),
		TEST(blocks_that_are_never_freed_are_listed),
		TEST(the_tier_is_named_and_so_is_the_kernel_for_what_it_lacks),
	};

	basic_tier_choose();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
