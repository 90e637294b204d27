/* The text for Prometheus: its labels, its limit, and counters that only rise. */
#include "engine/export/metric_counters.h"
#include "engine/export/metrics.h"
#include "tests/support/support.h"

typedef struct {
	const char *json;
	uint64_t hits;
} Keyed;

/* One probe, `serve`, with these groups. The list ends with one that has no key. */
static const Snapshot *grouped(uint64_t hits, const Keyed *groups)
{
	g_autoptr(Store) store = store_new();
	Snapshot *snapshot = keep(snapshot_new(store), (GDestroyNotify)snapshot_unref);
	Probe probe = {.name = "serve", .spec = "app:serve", .by = "path", .hits = hits, .groups = groups_new()};
	GArray *rows = rows_new();

	for (; groups->json; groups++) {
		const GroupKey *key = store_group_key(store, &(GroupKey){groups->json, "", ""});

		g_array_append_vals(probe.groups, &(Group){.key = key, .hits = groups->hits}, 1);
		rows_add_count(rows, (RowKey){probe_owner(&probe), METRIC_HITS, .group = key}, groups->hits);
	}
	snapshot->grouped = interval_new((Interval){.rows = rows_sort(rows)});
	snapshot->probes = g_array_append_val(probe_array_new(), probe);
	return snapshot;
}

static const char *scrape(Metrics *metrics, const Snapshot *snapshot)
{
	return keep(g_string_free(metrics_write(metrics, snapshot), FALSE), g_free);
}

#define A "{\"path\":\"/a\"}"
#define B "{\"path\":\"/b\"}"
#define C "{\"path\":\"/c\"}"

static void assert_hits(const char *text, const char *labels, int hits)
{
	assert_contains(text, textf("\nprobetop_hits_total{probe=\"serve\",%s} %d\n", labels, hits));
}

static void a_group_that_is_dropped_and_comes_back_never_falls(UNUSED_STATE)
{
	g_autoptr(Metrics) metrics = metrics_new(METRICS_SERIES_MAX);

	scrape(metrics, grouped(15, (Keyed[]){{A, 10}, {B, 5}, {0}}));

	const char *text = scrape(metrics, grouped(27, (Keyed[]){{A, 20}, {0}}));

	assert_hits(text, "path=\"/b\"", 5);
	assert_hits(text, "ungrouped=\"true\"", 2);
	text = scrape(metrics, grouped(30, (Keyed[]){{A, 20}, {B, 3}, {0}}));
	assert_hits(text, "path=\"/a\"", 20);
	assert_hits(text, "path=\"/b\"", 8);
	assert_hits(text, "ungrouped=\"true\"", 2);
}

static void groups_beyond_the_limit_are_counted_and_stay_in_the_sum(UNUSED_STATE)
{
	g_autoptr(Metrics) metrics = metrics_new(5);

	scrape(metrics, grouped(16, (Keyed[]){{A, 10}, {B, 5}, {C, 1}, {0}}));

	const char *text = scrape(metrics, grouped(115, (Keyed[]){{C, 100}, {A, 10}, {B, 5}, {0}}));

	assert_hits(text, "path=\"/b\"", 5);
	assert_hits(text, "ungrouped=\"true\"", 100);
	assert_lacks(text, "/c");
	assert_contains(text, "\nprobetop_left_out 1\n");
}

static void traced_text_stays_inside_its_label(UNUSED_STATE)
{
	g_autoptr(Metrics) metrics = metrics_new(METRICS_SERIES_MAX);
	const char *key = "{\"req->urlPath:string\":\"a\\\"} 9\\n\\u001b\\\\\",\"le\":-3,\"*job\":true}";

	assert_hits(scrape(metrics, grouped(1, (Keyed[]){{key, 1}, {0}})),
	            "req_url_path=\"a\\\"} 9\\\\n\\\\x1b\\\\\",key_le=\"-3\",key_job=\"true\"", 1);
}

static void bounds_rise_and_lie_on_the_edges_of_the_engines_buckets(UNUSED_STATE)
{
	for (Distribution distribution = 0; distribution < DISTRIBUTIONS; distribution++) {
		for (guint i = 1; i < distribution_bounds(distribution); i++) {
			int64_t next_low = distribution_bound(distribution, i) + 1;

			assert_true(next_low - 1 > distribution_bound(distribution, i - 1));
			/* The engine keeps the top six bits of a number. */
			assert_true(next_low >> __builtin_ctzll((uint64_t)next_low) < 64);
		}
	}
	assert_int_equal(distribution_bound(DISTRIBUTION_LATENCY, 0), 255);
	assert_int_equal(distribution_bound(DISTRIBUTION_LATENCY, LATENCY_BOUNDS - 1), (1LL << 36) - 1);
	assert_int_equal(distribution_bound(DISTRIBUTION_VALUE, VALUE_BOUNDS - 1), (1LL << 40) - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_group_that_is_dropped_and_comes_back_never_falls),
		TEST(groups_beyond_the_limit_are_counted_and_stay_in_the_sum),
		TEST(traced_text_stays_inside_its_label),
		TEST(bounds_rise_and_lie_on_the_edges_of_the_engines_buckets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
