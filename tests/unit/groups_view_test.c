/* Groups in the Probes view, on made-up results. */
#include "engine/results/range.h"
#include "tests/unit/stage.h"

#define GROUPS 30
#define INTERVAL_NS UINT64_C(2000000000)

/* Group n has 100 - n hits that take n ms each. The second interval has only the last group, and 7 others. */
static Interval *interval_of(Snapshot *run, Owner owner, uint64_t number, const char *ending)
{
	GArray *rows = rows_new();
	for (int n = number ? GROUPS : 1; n <= GROUPS; n++) {
		const char *label = textf("query %d%s", n, ending);
		const GroupKey *keys[] = {
			NULL, store_group_key(run->store, &(GroupKey){textf("{\"n\": %d}", n), label, ""})};
		int64_t hits = number ? 1 : 100 - n;
		int64_t ns = n * INT64_C(1000000);
		for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
			rows_add_count(rows, (RowKey){owner, METRIC_HITS, .group = keys[i]}, hits);
			rows_add(rows, (RowKey){owner, METRIC_DURATION, .group = keys[i]},
			         (Cell){hits, hits * ns, ns, ns});
			rows_add(rows, (RowKey){owner, METRIC_BUCKET, ns, .group = keys[i]}, (Cell){hits, .max = ns});
		}
	}
	rows_add_count(rows, (RowKey){.owner = owner, .metric = METRIC_HITS}, number * 7);
	return interval_new(
		(Interval){{number * INTERVAL_NS, (number + 1) * INTERVAL_NS}, .rows = rows_sort(rows)});
}

static Console *show_groups(int columns, int rows, const char *ending)
{
	Console *console = stage_console(columns, rows);
	Snapshot *run = stage_snapshot();
	Probe *probe = stage_probe(run, "serve");
	probe->by = "n";
	probe->groups = groups_new();
	probe->latency = probe->latency ?: g_new0(Latency, 1);
	run->started_ns = 0;
	run->history = history_new();
	for (uint64_t number = 0; number < 2; number++)
		g_ptr_array_add(run->history, interval_of(run, probe_owner(probe), number, ending));
	g_autoptr(Snapshot) whole = snapshot_range(run, (TimeRange){0, UINT64_MAX});
	whole->is_range = false;
	stage_publish(console, whole);
	return console;
}

static void the_leaders_are_listed_with_the_rest_and_the_ungrouped(UNUSED_STATE)
{
	Console *console = show_groups(160, 45, "");
	assert_matches(stage_screen(console), "serve by n .*\n.*├ query 1 +99 (.|\n)*├ query 20 +80 .*\n.*├ 10 "
	                                      "more groups.* 746 .*\n.*└ ungrouped +7 ");
	stage_press(console, "G Up Enter");
	assert_matches(stage_selected_row(console), "query 21 +79 ");
	assert_matches(stage_screen(console), "├ query 27 +73 ");
	stage_press(console, "Left");
	assert_lacks(stage_screen(console), "query");
	assert_matches(stage_selected_row(console), "serve by n +▸");
	stage_press(console, "Right");
	assert_contains(stage_screen(console), "10 more groups");
}

static void the_selected_group_stays_through_a_change_of_order(UNUSED_STATE)
{
	Console *console = show_groups(160, 45, "");
	stage_press(console, "Down o o");
	assert_matches(stage_screen(console), "▾time(.|\n)*serve by n .*\n.*├ query 30 +71 .* 2.13s ");
	assert_matches(stage_selected_row(console), "query 1 +99 ");
	assert_contains(stage_screen(console), "9 more groups");
	stage_press(console, "o");
	assert_matches(stage_screen(console), "▾p99(.|\n)*Latency +only query 1 (.|\n)*│ query 1 +99 .* 1.00ms ");
}

static void a_range_has_its_own_groups(UNUSED_STATE)
{
	Console *console = show_groups(160, 45, "");
	stage_press(console, ": 'range 2 4' Enter Down");
	assert_matches(stage_screen(console),
	               "serve by n .*\n.*├ query 30 +1 .*\n.*└ ungrouped +7 (.|\n)*│ query 30 +1 .* 30.0ms ");
}

static void a_long_key_can_be_read_whole_on_a_small_screen(UNUSED_STATE)
{
	Console *console = show_groups(80, 24, textf(" %0*d %0*d %0*d LAST_WORD", 70, 1, 70, 2, 70, 3));
	assert_lacks(stage_screen(console), "LAST_WORD");
	stage_press(console, "Down");
	assert_contains(stage_screen(console), "LAST_WORD");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_leaders_are_listed_with_the_rest_and_the_ungrouped),
		TEST(the_selected_group_stays_through_a_change_of_order),
		TEST(a_range_has_its_own_groups),
		TEST(a_long_key_can_be_read_whole_on_a_small_screen),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
