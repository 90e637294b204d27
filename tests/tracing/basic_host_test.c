/* The basic tier beside the full one, when it falls behind, and without the system calls that Linux 4.19
 * lacks. */
#include "tests/support/basic.h"
#include "tests/support/planted.h"
#include "tests/support/support.h"

#define NEWER_CALLS "pidfd_open,close_range,openat2,faccessat2,clone3"

static const json_t *report_in(const char *tier, const char *const *arguments)
{
	ChildOptions options = {.environment = ARGV(textf("PROBETOP_TIER=%s", tier))};

	return probetop_finish(child_run(argv_join(ARGV(probetop_path(), "-f", "json"), arguments), &options));
}

static void both_tiers_give_the_same_figures(UNUSED_STATE)
{
	static const char *const same[] = {"name",     "hits",     "stacks",        "hist.buckets",
	                                   "hist.sum", "untested", "latency.count", "latency.unfinished"};
	const char *const *arguments =
		ARGV("--stacks", "sell by shop", "--latency", "sell_online .. sell%return", "--hist",
	         "sell amount if item == \"tea\" && in(sell_online)", "--", fixture_path("sales"));
	const json_t *full = report_in("full", arguments), *basic = report_in("basic", arguments);

	assert_null(member_at(full, "basic_tier"));
	assert_int_equal(json_array_size(array_at(basic, "probes")), 3);
	for (size_t probe = 0; probe < 3; probe++) {
		assert_true(number_at(basic, textf("probes.%zu.hits", probe)) >= 50);
		for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
			const char *path = textf("probes.%zu.%s", probe, same[i]);

			assert_string_equal(describe_json(member_at(basic, path) ?: json_null()),
			                    describe_json(member_at(full, path) ?: json_null()));
		}
	}
}

/* While probetop is stopped, nothing empties its rings. */
static const json_t *trace_while_stopped(Child *fixture, const char *measure)
{
	Child *probetop = probetop_start("-p", child_pid_text(fixture), measure, "leaf");

	child_signal(probetop, SIGSTOP);
	WAIT_UNTIL(process_state(child_pid(probetop)) == 'T');
	fixture_go(fixture);
	fixture_number(fixture, "finished");
	child_signal(probetop, SIGCONT);
	fixture_finish(fixture);
	return probetop_finish(probetop);
}

static void every_hit_and_stack_that_finds_no_room_is_counted(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "30000");
	const json_t *report = trace_while_stopped(fixture, "--stacks");

	assert_true(number_at(report, "lost.hits") > 0 && number_at(report, "lost.stacks") > 0);
	assert_int_equal(report_hits(report, "leaf") + number_at(report, "lost.hits"),
	                 fixture_number(fixture, "leaf"));
	assert_int_equal(stacks_count_complete(report_stacks(report, "leaf")) + number_at(report, "lost.stacks"),
	                 report_hits(report, "leaf"));
}

/* Nine blocks in ten are freed while probetop is stopped, which is more than all CPUs' rings hold. */
static void a_lost_free_invents_no_leak(UNUSED_STATE)
{
	const int blocks = 80000;
	Child *fixture = fixture_start("heap-static", "many", textf("%d", blocks));
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--leaks");

	fixture_go(fixture);
	child_wait_for_out(fixture, "full");
	child_signal(probetop, SIGSTOP);
	WAIT_UNTIL(process_state(child_pid(probetop)) == 'T');
	fixture_finish(fixture);
	child_signal(probetop, SIGCONT);

	const json_t *report = probetop_finish(probetop);

	assert_in_range(stacks_count(array_at(report, "leaks.stacks"), ""), 0, blocks / 10);
	assert_true(number_at(report, "lost.allocations") >= blocks / 10);
	assert_contains(text_at(report, "leaks_note"), "when it misses a hit");
}

/* The child allocates and frees all the time that its sites are being linked, one after another. */
static void a_child_that_is_being_linked_leaks_nothing(UNUSED_STATE)
{
	const char *job = scratch_write("heap.job", "leaks\n"), *session = scratch_path("session");
	Child *fixture = fixture_start("heap", "churning");
	Child *probetop = child_start(ARGV(probetop_path(), "-b", "-i", "0.2", "-p", child_pid_text(fixture),
	                                   "--job", job, "--save", session),
	                              NULL);

	probetop_wait_until_tracing(probetop);
	fixture_go(fixture);
	child_wait_for_out(probetop, "^Heap .* [1-9]\\d+ allocations");
	fixture_finish(fixture);
	assert_int_equal(child_wait(probetop), 0);

	const json_t *report = probetop_json("--view", session);

	assert_int_equal(stacks_count(array_at(report, "leaks.stacks"), "churn"), 0);
	assert_null(member_at(report, "leaks_note"));
}

/* The full tier has a return probe on malloc, which changes the return address that the basic tier sees. */
static void another_tracers_return_probe_hides_no_block(UNUSED_STATE)
{
	Child *fixture = fixture_start("heap", "many", "50");
	Child *other = child_start(ARGV(probetop_path(), "-b", "--leaks", "-p", child_pid_text(fixture)),
	                           &(ChildOptions){.environment = ARGV("PROBETOP_TIER=full")});

	probetop_wait_until_tracing(other);

	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--leaks");

	fixture_finish(fixture);
	assert_all_complete(array_at(probetop_finish(probetop), "leaks.stacks"), "malloc<by_the_million",
	                    50 / 10);
}

/* The crew has seven threads. */
static void threads_that_find_no_room_are_counted(UNUSED_STATE)
{
	Child *probetop = child_run(ARGV(probetop_path(), "-b", "-d", "0.1", "--count", "tick", "-p",
	                                 child_pid_text(fixture_start("crew"))),
	                            &(ChildOptions){.environment = ARGV("PROBETOP_TABLE_LIMIT=4")});

	assert_contains(child_out(probetop), "or found no room: 3");
}

static void a_probe_that_costs_too_much_is_paused_and_not_estimated(UNUSED_STATE)
{
	Child *fixture = fixture_start("pulse", "1", "0", "0");
	Child *probetop =
		probetop_start("-p", child_pid_text(fixture), "--max-overhead", "0.5", "--count", "serve");

	fixture_finish(fixture);

	const json_t *serve = report_probe(probetop_finish(probetop), "serve");

	assert_string_equal(text_at(serve, "state"), "paused");
	assert_contains(text_at(serve, "note"), "no slices, since the basic tier");
	assert_null(member_at(serve, "duty"));
}

static void nothing_needs_a_system_call_from_after_linux_4_19(UNUSED_STATE)
{
	const char *log = scratch_path("calls");
	/* LeakSanitizer cannot work under strace. */
	const char *const *without =
		ARGV("strace", "-f", "--seccomp-bpf", "-E", "LSAN_OPTIONS=detect_leaks=0", "-o", log, "-e",
	         "trace=" NEWER_CALLS, "-e", "inject=" NEWER_CALLS ":error=ENOSYS", probetop_path(), "-f", "json",
	         "--stacks", "leaf");
	Child *fixture = fixture_start("paths", "10");
	Child *attached = child_start(argv_join(without, ARGV("-p", child_pid_text(fixture))), NULL);

	probetop_wait_until_tracing(attached);
	fixture_finish(fixture);
	assert_all_complete(report_stacks(probetop_finish(attached), "leaf"), "leaf", 40);
	assert_matches(file_text(log), "pidfd_open.*INJECTED");

	const json_t *launched =
		probetop_finish(child_run(argv_join(without, ARGV("--", fixture_path("paths"), "10")), NULL));

	assert_all_complete(report_stacks(launched, "leaf"), "leaf", 40);
	assert_int_equal(number_at(launched, "target.exit_code"), 0);
}

static void jobs_fall_back_on_tracepoints_or_say_what_they_need(UNUSED_STATE)
{
	const char *deeds = fixture_path("deeds");
	const json_t *report =
		probetop_json("--job", "open", "--job", "exec", "--", deeds, scratch_path(""), "files", "programs");
	Child *locks = probetop_run("--job", "locks", "--", deeds, scratch_path(""));

	assert_int_equal(
		json_array_size(events_with(report, "sys_enter_openat", "values.filename", "planted.absent")), 4);
	event_with(report, "sched_process_exec", "values.filename", "/bin/sh");
	assert_int_equal(child_wait(locks), 1);
	assert_contains(child_err(locks), "the job locks does not fit: the basic tier lacks this");
}

static void the_console_names_the_tier_and_opens_on_samples(UNUSED_STATE)
{
	child_allow_sampling();

	Child *fixture = fixture_start("pulse", "1000", "0", "0");
	Terminal *console = terminal_start(
		100, 30,
		ARGV("env", "PROBETOP_TIER=basic", probetop_path(), "-p", child_pid_text(fixture), "-i", "0.2"));

	fixture_go(fixture);
	terminal_wait_for(console, "basic tier(.|\n)* main +\\d");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(both_tiers_give_the_same_figures),
		TEST(every_hit_and_stack_that_finds_no_room_is_counted),
		TEST(a_lost_free_invents_no_leak),
		TEST(a_child_that_is_being_linked_leaks_nothing),
		TEST(another_tracers_return_probe_hides_no_block),
		TEST(threads_that_find_no_room_are_counted),
		TEST(a_probe_that_costs_too_much_is_paused_and_not_estimated),
		TEST(nothing_needs_a_system_call_from_after_linux_4_19),
		TEST(jobs_fall_back_on_tracepoints_or_say_what_they_need),
		TEST(the_console_names_the_tier_and_opens_on_samples),
	};

	basic_tier_choose();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
