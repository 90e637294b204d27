/* The arithmetic behind the figures of a probe that is on in slices, and how views show them. */
#include "engine/cost/slowdown.h"
#include "engine/results/scaling.h"
#include "tests/unit/stage.h"

#define BUCKETS 101

static int64_t count_in(const GArray *rows, Owner owner, Metric metric)
{
	return slice_sum(rows_select(rows, owner, metric)).count;
}

static GArray *one_call_in_each_bucket(Owner owner)
{
	GArray *rows = rows_new();
	rows_add(rows, (RowKey){.owner = owner, .metric = METRIC_DURATION},
	         (Cell){BUCKETS, INT64_C(50) * BUCKETS, 0, 100});
	for (int64_t ns = 0; ns < BUCKETS; ns++)
		rows_add(rows, (RowKey){owner, METRIC_BUCKET, .item = ns}, (Cell){.count = 1, .max = ns});
	return rows_sort(rows);
}

static void scaled_parts_add_up_to_their_scaled_whole(UNUSED_STATE)
{
	static const double factors[] = {0.3, 1.49, 9.5, 333.3};
	Owner owner = g_quark_from_static_string("serve");
	g_autoptr(GArray) sample = one_call_in_each_bucket(owner);

	for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
		g_autoptr(GArray) rows = rows_new();
		rows_add_scaled(rows, sample, factors[i], 0.5);
		Cell calls = slice_sum(rows_select(rows_sort(rows), owner, METRIC_DURATION));

		assert_int_equal(calls.count, (int64_t)(BUCKETS * factors[i] + 0.5));
		assert_int_equal(count_in(rows, owner, METRIC_BUCKET), calls.count);
		assert_int_equal(calls.sum, 50 * calls.count);
		assert_int_equal(calls.max, 100);
	}
}

static void a_stack_is_not_scaled_without_its_hit(UNUSED_STATE)
{
	Owner owner = g_quark_from_static_string("serve");
	g_autoptr(GArray) sample = rows_new();
	g_autoptr(GArray) rows = rows_new();

	rows_add_count(sample, (RowKey){.owner = owner, .metric = METRIC_HITS}, 9);
	rows_add_count(sample, (RowKey){.owner = owner, .metric = METRIC_STACK}, 10);
	rows_add_scaled(rows, rows_sort(sample), 7, 0.5);
	assert_int_equal(count_in(rows_sort(rows), owner, METRIC_HITS), 63);
	assert_int_equal(count_in(rows, owner, METRIC_STACK), 63);
}

static void a_rare_row_is_right_on_average(UNUSED_STATE)
{
	Owner owner = g_quark_from_static_string("serve");
	g_autoptr(GArray) sample = one_call_in_each_bucket(owner);
	g_autoptr(GArray) rows = rows_new();

	for (int dice = 0; dice < 100; dice++)
		rows_add_scaled(rows, sample, 0.25, (dice + 0.5) / 100);
	assert_int_equal(rows_sort(rows)->len, BUCKETS + 1);
	ROWS_FOREACH (row, rows_select(rows, owner, METRIC_BUCKET))
		assert_int_equal(row->cell.count, 25);
}

static void assert_slowdown(double cpu_within, double cost, double cpu_between, double factor,
                            bool may_be_low)
{
	Slowdown slowdown =
		slowdown_of((Usage){10, 10 * cpu_within, 10 * cost, 0}, (Usage){90, 90 * cpu_between, 0, 0});
	assert_float_equal(slowdown.factor, factor, 1e-6);
	assert_int_equal(slowdown.may_be_low, may_be_low);
}

static void a_program_is_slowed_only_where_probes_take_the_place_of_its_work(UNUSED_STATE)
{
	/* It has time to spare, whether or not the cost is known well. */
	assert_slowdown(0.7, 0.4, 0.3, 1, false);
	assert_slowdown(0.25, 0.24, 0.05, 1, false);
	/* It had, but the probes may have taken more than that. */
	assert_slowdown(0.95, 0.9, 0.05, 1, true);
	/* It has none, with a CPU of its own and with half of one. */
	assert_slowdown(1, 0.5, 1, 2, false);
	assert_slowdown(0.5, 0.25, 0.5, 2, false);
	/* It has some. */
	assert_slowdown(1, 0.5, 0.8, 1.6, false);
	/* It does next to nothing but trap. */
	assert_slowdown(1, 0.99, 1, 4, true);
	assert_true(slowdown_of((Usage){0}, (Usage){0}).may_be_low);
}

static double slowdown_by_transfers(double within, double between)
{
	return slowdown_of((Usage){1e9, 1e9, 0.4e9, within}, (Usage){1e9, 1e9, 0, between}).factor;
}

static void reads_and_writes_tell_the_pace_within_what_the_cpu_time_allows(UNUSED_STATE)
{
	assert_float_equal(slowdown_by_transfers(50000, 100000), 2, 1e-6);
	/* Those of another thread, which the probe does not slow, or which come in bursts. */
	assert_true(slowdown_by_transfers(50000, 50000) > 1.4);
	assert_true(slowdown_by_transfers(2000, 100000) < 4);
	/* Too few to go by. */
	assert_float_equal(slowdown_by_transfers(5, 10), 1 / 0.6, 1e-6);
}

static void views_mark_estimates_and_only_those(UNUSED_STATE)
{
	Snapshot *snapshot = stage_snapshot();
	stage_module(snapshot, "server", ARGV("dear", "cheap"));
	Probe *dear = stage_probe(snapshot, "dear");
	stage_stack(snapshot, dear, "dear<main", 48200, 12000);
	dear->recent_hits = 12000;
	dear->attached_ns = 8000000000;
	dear->recent_ns = 2000000000;
	dear->estimated = (Estimated){6000000000, 36150};
	dear->recent_estimated = (Estimated){1800000000, 10800};
	stage_stack(snapshot, stage_probe(snapshot, "cheap"), "cheap<main", 321, 0);
	Console *console = stage_console(160, 45);
	stage_publish(console, snapshot);

	assert_matches(stage_screen(console), "2 attached +1 sliced ");
	assert_matches(stage_screen(console), "all attached +~48.5k ");
	assert_matches(stage_screen(console), "◐ dear .* ~48.2k +~6.00k ");
	assert_matches(stage_screen(console), "● cheap .* 321 ");
	stage_press(console, "/ 'dear' Enter");
	assert_matches(stage_screen(console), "Stacks +dear +~on 25.0% ");
	assert_contains(stage_screen(console), "~ estimated from slices, on for 10.0% of the time");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(scaled_parts_add_up_to_their_scaled_whole),
		TEST(a_stack_is_not_scaled_without_its_hit),
		TEST(a_rare_row_is_right_on_average),
		TEST(a_program_is_slowed_only_where_probes_take_the_place_of_its_work),
		TEST(reads_and_writes_tell_the_pace_within_what_the_cpu_time_allows),
		TEST(views_mark_estimates_and_only_those),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
