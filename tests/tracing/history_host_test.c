/* Results by time, from real probes to saved sessions and their ranges. */
#include "tests/support/labyrinth.h"
#include "tests/support/support.h"

#define OFTEN "-i", "0.05"

static Child *start_tracing(const char *const *environment, const char *const *arguments)
{
	Child *probetop = child_start(
		argv_join(ARGV(probetop_path(), "-b", OFTEN, "--save", scratch_path("session")), arguments),
		&(ChildOptions){.environment = environment});

	probetop_wait_until_tracing(probetop);
	return probetop;
}

static int count_refreshes(const Child *probetop)
{
	int count = 0;

	for (const char *text = child_out(probetop); (text = strstr(text, ": the last ")); text++)
		count++;
	return count;
}

static void wait_for_refreshes(const Child *probetop, int count)
{
	int wanted = count_refreshes(probetop) + count;

	WAIT_UNTIL(count_refreshes(probetop) >= wanted);
}

static const char *stop_tracing(Child *probetop)
{
	child_signal(probetop, SIGINT);
	child_succeed(probetop);
	return scratch_path("session");
}

/* As --from and --to take it. */
static const char *seconds_into(const json_t *report, int64_t monotonic_us)
{
	return textf("%.6f", (double)(monotonic_us * 1000 - number_at(report, "started_ns")) / 1e9);
}

static void assert_holds_walks(const json_t *report, int walks)
{
	const json_t *probe = report_probe(report, "centre");

	assert_int_equal(number_at(probe, "hits"), walks);
	assert_int_equal(json_array_size(array_at(probe, "stacks")), walks);
	assert_int_equal(number_at(probe, "latency.count"), walks);
	assert_int_equal(json_array_size(array_at(probe, "latency.slowest")), MIN(walks, 10));
	assert_int_equal(json_array_size(array_at(report, "events")), walks);
	assert_int_equal(number_at(report_probe(report, "left"), "self.count") > 0, walks > 0);
}

static void a_range_of_a_session_holds_what_happened_then(UNUSED_STATE)
{
	Child *labyrinth = fixture_start("labyrinth");
	int64_t before_ns = g_get_real_time() * 1000;
	Child *probetop =
		start_tracing(NULL, ARGV("-p", child_pid_text(labyrinth), "--stacks", "centre", "--latency", "centre",
	                             "--events", "centre", "--inside", "left", "--offcpu"));
	int64_t after_ns = g_get_real_time() * 1000;

	labyrinth_walk(labyrinth, 0, 30);
	wait_for_refreshes(probetop, 3);

	int64_t between_us = g_get_monotonic_time();

	wait_for_refreshes(probetop, 3);
	labyrinth_walk(labyrinth, 30, 7);

	const char *session = stop_tracing(probetop);
	const json_t *whole = probetop_json("--view", session);
	const json_t *first = probetop_json("--view", session, "--to", seconds_into(whole, between_us));
	const json_t *rest = probetop_json("--view", session, "--from", seconds_into(whole, between_us));

	assert_string_equal(text_at(whole, "host"), g_get_host_name());
	assert_in_range(number_at(whole, "started_unix_ns"), before_ns, after_ns);
	assert_holds_walks(whole, 37);
	assert_holds_walks(first, 30);
	assert_holds_walks(rest, 7);
	assert_int_equal(number_at(rest, "started_unix_ns"),
	                 number_at(whole, "started_unix_ns") + number_at(first, "elapsed_ns"));
	assert_int_equal(number_at(first, "elapsed_ns") + number_at(rest, "elapsed_ns"),
	                 number_at(whole, "elapsed_ns"));
	assert_int_equal(number_at(report_probe(first, "left"), "split.sum_ns") +
	                     number_at(report_probe(rest, "left"), "split.sum_ns"),
	                 number_at(report_probe(whole, "left"), "split.sum_ns"));
	assert_int_equal(stacks_sum(array_at(first, "offcpu"), "", "sum_ns") +
	                     stacks_sum(array_at(rest, "offcpu"), "", "sum_ns"),
	                 stacks_sum(array_at(whole, "offcpu"), "", "sum_ns"));

	const char *part = scratch_path("part");

	probetop_json("--view", session, "--from", seconds_into(whole, between_us), "--save", part);
	assert_holds_walks(probetop_json("--view", part, "--from", "0"), 7);
}

static void a_small_kernel_table_takes_new_stacks_for_ever(UNUSED_STATE)
{
	enum {
		EACH = 25,
		ROUNDS = 40
	};
	Child *labyrinth = fixture_start("labyrinth");
	Child *probetop = start_tracing(ARGV("PROBETOP_TABLE_LIMIT=256"),
	                                ARGV("-p", child_pid_text(labyrinth), "--stacks", "centre"));

	for (int round = 0; round < ROUNDS; round++) {
		labyrinth_walk(labyrinth, round * EACH, EACH);
		wait_for_refreshes(probetop, 2);
	}
	/* These have been forgotten by now, and must be sent again. */
	child_send(labyrinth, textf("0 %d\n", EACH));
	fixture_finish(labyrinth);
	child_succeed(probetop);

	const json_t *report = probetop_json("--view", scratch_path("session"));

	assert_nothing_lost(report);
	assert_int_equal(json_array_size(report_stacks(report, "centre")), ROUNDS * EACH);
	assert_all_complete(report_stacks(report, "centre"), "centre", (ROUNDS + 1) * EACH);
}

static void stacks_beyond_the_budget_are_shown_as_other(UNUSED_STATE)
{
	enum {
		EACH = 400,
		ROUNDS = 10
	};
	Child *labyrinth = fixture_start("labyrinth");
	Child *probetop = start_tracing(
		NULL, ARGV("-p", child_pid_text(labyrinth), "--stacks", "centre", "--history-memory", "1"));

	for (int round = 0; round < ROUNDS; round++) {
		labyrinth_walk(labyrinth, round * EACH, EACH);
		wait_for_refreshes(probetop, 2);
	}

	const json_t *report = probetop_json("--view", stop_tracing(probetop));
	const json_t *stacks = report_stacks(report, "centre");

	assert_nothing_lost(report);
	assert_string_equal(stack_text(json_array_get(stacks, 0)), "[other]");
	assert_int_equal(stacks_count(stacks, ""), ROUNDS * EACH);
	assert_in_range(stacks_count(stacks, "centre"), EACH, (1 << 20) / 500);
}

/* Two intervals of a second, with so many hits in each, on a machine that has been up for so long. */
static const char *session_of(const char *host, int up_seconds, int unix_seconds, int first, int second)
{
	const char *interval =
		"{\"from_ns\": %1$d000000000, \"to_ns\": %2$d000000000, \"host\": \"%3$s\", \"rows\": ["
		"{\"owner\": \"serve\", \"metric\": \"hits\", \"count\": %4$d},"
		"{\"owner\": \"serve\", \"metric\": \"stack\", \"path\": 0, \"count\": %4$d}]}";

	return scratch_write(
		host,
		textf("{\"version\": 1, \"host\": \"%1$s\", \"started_ns\": %2$d000000000, "
	          "\"started_unix_ns\": %3$d000000000, \"elapsed_ns\": 2000000000, "
	          "\"probes\": [{\"spec\": \"serve\", \"hits\": %4$d, \"stacks\": [{\"count\": %4$d, %5$s}]}], "
	          "\"events\": [{\"probe\": \"%1$s\", \"time_ns\": %2$d500000000}], "
	          "\"paths\": [{%5$s}], \"history\": [%6$s, %7$s]}",
	          host, up_seconds, unix_seconds, first + second, "\"frames\": [{\"function\": \"serve\"}]",
	          textf(interval, up_seconds, up_seconds + 1, host, first),
	          textf(interval, up_seconds + 1, up_seconds + 2, host, second)));
}

static void hosts_merge_on_the_wall_clock(UNUSED_STATE)
{
	const char *early = session_of("early", 5000, 1700000000, 1, 20);
	const char *late = session_of("late", 7, 1700000001, 300, 4000);

	for (int swapped = 0; swapped < 2; swapped++) {
		const char *fleet = scratch_path(textf("fleet%d", swapped));
		const json_t *report = probetop_json("--view", swapped ? late : early, "--view",
		                                     swapped ? early : late, "--save", fleet);

		assert_json_holds(report,
		                  parse_json("{\"host\": null, \"hosts\": [\"early\", \"late\"], \"runs\": 2, "
		                             "\"started_unix_ns\": 1700000000000000000, \"wall_ns\": 3000000000, "
		                             "\"events\": [{\"probe\": \"early\", \"time_ns\": 5000500000000}, "
		                             "{\"probe\": \"late\", \"time_ns\": 5001500000000}]}"),
		                  "both");
		assert_float_equal(json_real_value(member_at(report, "probes.0.total_rate")), 4321.0 / 3, 0.01);
		assert_int_equal(report_hits(probetop_json("--view", fleet, "--from", "1", "--to", "2"), "serve"),
		                 320);
		assert_json_holds(probetop_json("--view", fleet, "--by-host", "--to", "2"),
		                  parse_json("{\"probes\": [{\"hits\": 321, \"by_process\": [{\"process\": \"late\", "
		                             "\"hits\": 300}, {\"process\": \"early\", \"hits\": 21}], \"stacks\": ["
		                             "{\"process\": \"late\", \"count\": 300}, {\"process\": \"early\", "
		                             "\"count\": 21}]}]}"),
		                  "by host");
	}
}

static void pprof_has_the_time_of_its_range(UNUSED_STATE)
{
	const char *profile = scratch_path("range.pprof");

	child_succeed(
		probetop_run("--view", session_of("web", 9, 1700000000, 1, 20), "--from", "1", "-o", profile));

	const char *raw = output_of("env", "TZ=UTC", "go", "tool", "pprof", "-raw", profile);

	assert_contains(raw, "Time: 2023-11-14 22:13:21 +0000 UTC");
	assert_matches(raw, "^ +20: 1");
}

static void assert_refused(Child *probetop, int status, const char *cause)
{
	assert_int_equal(child_wait(probetop), status);
	assert_contains(child_err(probetop), cause);
}

static void a_range_that_cannot_be_given_is_refused_with_the_cause(UNUSED_STATE)
{
	const char *released = source_path("tests/released/version-1/probes.session");
	const char *web = session_of("web", 9, 1700000000, 1, 20);

	assert_refused(probetop_run("-b", "--view", released, "--from", "0"), 1, "no history");
	assert_refused(probetop_run("-b", "--view", released, "--by-host"), 1, "which host");
	assert_refused(probetop_run("-b", "--view", released, "--view", web, "--to", "1"), 1, "no history");
	assert_refused(probetop_run("-b", "--view", web, "--from", "5"), 1, "ends after 2.0 s");
	assert_refused(probetop_run("-b", "--view", web, "--from", "0.6", "--to", "0.9"), 1, "widen it");
	assert_refused(probetop_run("-b", "--view", web, "--from", "2", "--to", "1"), 2, "later than --from");
	assert_refused(probetop_run("-b", "--profile", "--from", "2", "--", "true"), 2, "add --view");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_range_of_a_session_holds_what_happened_then),
		TEST(a_small_kernel_table_takes_new_stacks_for_ever),
		TEST(stacks_beyond_the_budget_are_shown_as_other),
		TEST(hosts_merge_on_the_wall_clock),
		TEST(pprof_has_the_time_of_its_range),
		TEST(a_range_that_cannot_be_given_is_refused_with_the_cause),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
