/* Space on redis's hottest function under redis-benchmark at full speed, with a budget of 5%. */
#include "tests/bench/bench.h"

#include <math.h>

#define ROUNDS 5
#define UNTRACED_MS 3000
/* The probe is on all the time until the governor has seen it, which is no part of its steady cost. */
#define SETTLING_MS 1000
#define TRACED_MS 15000

typedef struct {
	double ms;
	int64_t calls;
} Mark;

static Mark mark(Redis redis)
{
	int64_t calls = redis_calls(redis, "get");
	return (Mark){now_ms(), calls};
}

static Mark mark_after(Redis redis, double milliseconds)
{
	g_usleep((gulong)(milliseconds * 1000));
	return mark(redis);
}

static double rate_between(Mark from, Mark to)
{
	return (double)(to.calls - from.calls) / (to.ms - from.ms) * 1e3;
}

static double untraced_rate(Redis redis)
{
	Mark from = mark(redis);
	return rate_between(from, mark_after(redis, UNTRACED_MS));
}

typedef struct {
	Samples lost;
	Samples error;
	Samples duty;
	Samples cost;
} Rounds;

static void run_round(Redis redis, Rounds *rounds)
{
	double before = untraced_rate(redis);
	Child *probetop = probetop_start("-p", child_pid_text(redis.server), "--max-overhead", "5", "--stacks",
	                                 "getCommand", "--latency", "getCommand");
	Mark start = mark(redis);
	Mark settled = mark_after(redis, SETTLING_MS);
	Mark end = mark_after(redis, TRACED_MS);
	json_t *probe = report_probe(probetop_stop(probetop), "getCommand");
	double untraced = (before + untraced_rate(redis)) / 2;
	double attached_ns = (double)number_at(probe, "attached_ns");
	int64_t counted = number_at(probe, "hits") - number_at(probe, "estimated_hits");

	assert_string_equal(text_at(probe, "state"), "attached");
	samples_add(&rounds->lost, 100 * (1 - rate_between(settled, end) / untraced));
	samples_add(
		&rounds->error,
		100 * fabs((double)number_at(probe, "hits") / attached_ns * 1e9 / rate_between(start, end) - 1));
	samples_add(&rounds->duty, 100 * json_real_value(member_at(probe, "duty")));
	samples_add(&rounds->cost, 100 * (double)(counted * number_at(probe, "cost_ns")) / attached_ns);
}

static void print_row(const char *what, Samples *samples, double goal)
{
	table_row("%s | %.1f%% | %.1f to %.1f%% | %s", what, median(samples), samples_at(samples, 0),
	          samples_at(samples, 1), goal_text(median(samples), "%", goal));
}

static void space_on_redis_within_a_budget(UNUSED_STATE)
{
	Redis redis = redis_start();
	Rounds rounds = {0};

	child_start(
		ARGV("redis-benchmark", "-h", "127.0.0.1", "-p", redis.port, "-q", "-t", "get", "-n", "100000000"),
		NULL);
	WAIT_UNTIL(redis_calls(redis, "get") > 0);
	for (int i = 0; i < ROUNDS; i++)
		run_round(redis, &rounds);
	print_row("Throughput lost, against untraced before and after", &rounds.lost, 7);
	print_row("Error of the estimated rate, against redis's own count", &rounds.error, 5);
	print_row("The time for which the probe was on", &rounds.duty, 0);
	print_row("Its cost by probetop's own account, as a share of one CPU", &rounds.cost, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(space_on_redis_within_a_budget)};
	table_begin("Space on redis's getCommand with a budget of 5%",
	            "Figure | Median | Range of rounds | Goal");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
