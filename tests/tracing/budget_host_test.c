/*
 * A probe over its budget stays on in slices. These tests show that figures are scaled, and that slices leave
 * nothing out in silence. How close the estimates come depends on the machine's load, and is a benchmark.
 */
#include "tests/support/support.h"

#define LONG_CALL_MS 80

typedef struct {
	Child *fixture;
	Child *probetop;
	json_t *report;
} Run;

#define run_pulse(removals, batches, long_ms, ...)                                                           \
	run_with(fixture_start("pulse", removals, batches, long_ms), ARGV(__VA_ARGS__))

static Run run_with(Child *fixture, const char *const *arguments)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_add_many(builder, "-p", child_pid_text(fixture), NULL);
	g_strv_builder_addv(builder, (const char **)arguments);
	g_auto(GStrv) all = g_strv_builder_end(builder);
	Child *probetop = probetop_start_argv((const char *const *)all);
	fixture_finish(fixture);
	return (Run){fixture, probetop, probetop_finish(probetop)};
}

static double duty_of(const json_t *probe)
{
	assert_true(json_is_real(member_at(probe, "duty")));
	return json_real_value(member_at(probe, "duty"));
}

static int64_t counted_hits(const json_t *probe)
{
	return number_at(probe, "hits") - number_at(probe, "estimated_hits");
}

/* What was really counted is too little to pass for the estimate. */
static void assert_is_scaled(const json_t *probe, int64_t calls)
{
	assert_true(duty_of(probe) > 0 && duty_of(probe) < 0.5);
	assert_in_range(counted_hits(probe), 1, calls / 2);
	assert_in_range(number_at(probe, "hits"), calls / 2, calls * 2);
}

static void check_saved(const char *session, const json_t *live)
{
	json_t *saved = report_probe(probetop_json("--view", session), "serve");
	assert_true(duty_of(saved) == duty_of(live));
	assert_int_equal(counted_hits(saved), counted_hits(live));

	json_t *twice = report_probe(probetop_json("--view", session, "--view", session), "serve");
	assert_int_equal(number_at(twice, "hits"), 2 * number_at(live, "hits"));
	assert_int_equal(counted_hits(twice), 2 * counted_hits(live));
	assert_float_equal(duty_of(twice), duty_of(live), 1e-6);

	/* It was on all the time until the governor had seen it. */
	json_t *late = report_probe(probetop_json("--view", session, "--from", "1"), "serve");
	assert_true(duty_of(late) < duty_of(live));

	json_t *compared = probetop_json("--view", session, "--baseline", session);
	assert_true(duty_of(member_at(compared, "baseline.probes.0.before")) < 0.5);
}

static void check_exports(const char *session, const json_t *live)
{
	const char *estimate = "counts and sums of serve are estimated from slices, on for [\\d.]+% of the time";
	const char *text = child_out(probetop_run("-b", "--view", session));
	assert_matches(text, textf(" ~%d +~.* serve .* on [\\d.]+%% of the time", (int)number_at(live, "hits")));
	assert_matches(text, "Stacks of serve \\(estimated\\)");
	assert_matches(text, estimate);

	Child *folded = probetop_run("--view", session, "-f", "folded", "--graph", "stacks");
	assert_contains(child_out(folded),
	                textf(";rare;serve %d\n", (int)stacks_count(array_at(live, "stacks"), "serve<rare")));
	assert_matches(child_err(folded), estimate);
	assert_matches(child_out(probetop_run("--view", session, "-f", "svg")), estimate);
	assert_matches(child_err(probetop_run("--view", session, "-f", "pprof", "-o", scratch_path("profile"))),
	               estimate);
}

static void dear_probes_share_slices_and_all_their_figures_are_scaled(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	Run run = run_pulse("8", "0", "0", "--max-overhead", "2", "-i", "0.2", "--save", session, "--stacks",
	                    "serve", "--hist", "serve kind by kind", "--count", "audit", "--count", "main");
	json_t *serve = report_probe(run.report, "serve");
	int64_t calls = fixture_number(run.fixture, "calls");

	assert_string_equal(text_at(serve, "state"), "attached");
	assert_is_scaled(serve, calls);
	assert_is_scaled(report_probe(run.report, "audit"), calls);
	assert_null(member_at(report_probe(run.report, "main"), "duty"));
	assert_contains(child_err(run.probetop), "over the budget of 2%: it is on in slices");
	assert_nothing_lost(run.report);

	/* The program itself has seen its breakpoints go, and not too often. */
	assert_in_range(fixture_number(run.fixture, "probed"), 1, calls / 2);
	assert_true(number_at(run.report, "elapsed_ns") / (fixture_number(run.fixture, "removals") - 2) >
	            200000000);

	int64_t hits = number_at(serve, "hits");
	assert_in_range(stacks_count(array_at(serve, "stacks"), "serve<rare"), hits * 24 / 100, hits * 26 / 100);
	assert_in_range(number_at(serve, "groups.1.hits"), hits * 24 / 100, hits * 26 / 100);
	assert_in_range(number_at(serve, "hist.sum"), hits * 24 / 100, hits * 26 / 100);
	assert_int_equal(number_at(serve, "hist.max"), 1);
	assert_int_equal(number_at(serve, "ungrouped_hits"), 0);
	check_saved(session, serve);
	check_exports(session, serve);
}

static void calls_that_outlast_their_slice_are_measured(UNUSED_STATE)
{
	/* The interval is long, so that none ends between a call and its return. */
	Run run = run_pulse("5", "0", G_STRINGIFY(LONG_CALL_MS), "-i", "60", "--max-overhead", "5", "--latency",
	                    "serve by kind");
	json_t *serve = report_probe(run.report, "serve");
	json_t *slow = member_at(serve, "groups.2");
	int64_t long_calls = fixture_number(run.fixture, "long");

	assert_true(duty_of(serve) < 0.5);
	assert_int_equal(number_at(slow, "key.kind"), 2);
	assert_in_range(number_at(slow, "latency.count"), long_calls / 3, long_calls * 3);
	/* The eight calls that were running when slices began would be several hundred if they were scaled. */
	assert_in_range(number_at(slow, "latency.count"), number_at(slow, "hits") * 9 / 10,
	                number_at(slow, "hits") * 11 / 10);
	assert_true(number_at(slow, "latency.min_ns") >= LONG_CALL_MS * INT64_C(1000000));
	assert_int_equal(number_at(serve, "latency.unfinished"), 0);
}

static void calls_that_cost_too_much_to_wait_for_are_counted_apart(UNUSED_STATE)
{
	Run run = run_pulse("1", "0", "-1", "--max-overhead", "1", "--latency", "serve");
	json_t *serve = report_probe(run.report, "serve");

	assert_true(number_at(serve, "latency.cut_short") >= fixture_number(run.fixture, "long"));
	assert_int_equal(number_at(serve, "latency.unfinished"), 0);
	assert_contains(child_err(run.probetop), "Long calls that outlasted the wait after a slice");
}

static void system_calls_and_tracepoints_are_sliced_too(UNUSED_STATE)
{
	Run run = run_pulse("0", "3000", "0", "--max-overhead", "0.1", "--latency", "syscall:getppid", "--count",
	                    "t:syscalls:sys_enter_getppid");
	size_t index;
	json_t *probe;

	assert_int_equal(json_array_size(array_at(run.report, "probes")), 2);
	json_array_foreach (array_at(run.report, "probes"), index, probe) {
		assert_is_scaled(probe, fixture_number(run.fixture, "calls"));
		assert_int_equal(json_integer_value(member_at(probe, "latency.unfinished")), 0);
	}
}

static void the_limit_on_hits_is_of_those_really_counted(UNUSED_STATE)
{
	Child *fixture = fixture_start("pulse", "0", "1000000", "0");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--max-overhead", "5", "--stacks",
	                                 "serve", "--max-hits", "80000");
	fixture_go(fixture);
	json_t *serve = report_probe(probetop_finish(probetop), "serve");

	assert_true(number_at(serve, "estimated_hits") > 0);
	assert_int_equal(counted_hits(serve), 80000);
}

static void assert_is_paused(Run run, const char *reason)
{
	assert_string_equal(text_at(run.report, "probes.0.state"), "paused");
	assert_matches(text_at(run.report, "probes.0.note"), reason);
	assert_null(member_at(run.report, "probes.0.duty"));
}

static void what_needs_every_hit_is_paused_and_says_why(UNUSED_STATE)
{
	assert_is_paused(run_pulse("1", "0", "0", "--max-overhead", "1", "--latency", "serve .. audit"),
	                 "no slices, since a span needs every hit");
	assert_is_paused(run_pulse("1", "0", "0", "--max-overhead", "1", "--count", "serve if in(rare)"),
	                 "no slices, since in\\(\\) needs every hit");
	assert_is_paused(run_pulse("1", "0", "0", "--max-overhead", "1", "--inside", "serve"),
	                 "no slices, since timing the calls inside it needs every hit");
}

static void pausing_is_a_setting(UNUSED_STATE)
{
	assert_is_paused(
		run_pulse("1", "0", "0", "--max-overhead", "1", "--over-budget", "pause", "--count", "serve"),
		"over the budget of 1%$");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(dear_probes_share_slices_and_all_their_figures_are_scaled),
		TEST(calls_that_outlast_their_slice_are_measured),
		TEST(calls_that_cost_too_much_to_wait_for_are_counted_apart),
		TEST(system_calls_and_tracepoints_are_sliced_too),
		TEST(the_limit_on_hits_is_of_those_really_counted),
		TEST(what_needs_every_hit_is_paused_and_says_why),
		TEST(pausing_is_a_setting),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
