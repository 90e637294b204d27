/* `by`, `--hist`, and several probes on one point. tests/fixtures/sales.c says what the figures are. */
#include "tests/support/support.h"

#define SALES "--", fixture_path("sales")

/* The group with this key, which is spelt as JSON. */
static const json_t *group_of(const json_t *probe, const char *key)
{
	const json_t *wanted = parse_json(key);
	size_t index;
	json_t *group;

	json_array_foreach (array_at(probe, "groups"), index, group)
		if (json_equal(member_at(group, "key"), wanted))
			return group;
	fail_test("no group has the key %s in %s", key, describe_json(probe));
}

static const json_t *probe_with(const json_t *report, const char *member, const char *text)
{
	const json_t *probe = find_by(array_at(report, "probes"), member, text);

	assert_non_null(probe);
	return probe;
}

static void check_shops_and_items(const json_t *report, int runs)
{
	const json_t *probe = report_probe(report, "sell");

	assert_int_equal(number_at(probe, "hits"), 300 * runs);
	assert_int_equal(number_at(probe, "ungrouped_hits"), 0);
	assert_int_equal(json_array_size(array_at(probe, "groups")), 6);
	for (int first = 0; first < 6; first++) {
		const json_t *group = group_of(probe, textf("{\"shop\": %d, \"item\": \"%s\"}", first % 3,
		                                            first % 2 ? "tea" : "rye \\\"bread\\\""));

		assert_int_equal(number_at(group, "hits"), 50 * runs);
		assert_int_equal(number_at(group, "latency.count"), 50 * runs);
		assert_int_equal(number_at(group, "hist.min"), first - 10);
		assert_int_equal(number_at(group, "hist.max"), first + 294 - 10);
		assert_int_equal(number_at(group, "hist.sum"), runs * 50 * (first - 10 + 147));
		assert_int_equal(stacks_count(array_at(group, "stacks"), "sell<sell_online"),
		                 runs * (first < 4 ? 17 : 16));
		assert_int_equal(stacks_count(array_at(group, "stacks"), "sell"), 50 * runs);
	}
}

static void every_measure_is_kept_for_each_group_and_survives_a_session(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	const json_t *report = probetop_json("--hist", "sell amount by shop,item", "--stacks", "sell",
	                                     "--latency", "sell", "--events", "sell", "--save", session, SALES);

	assert_nothing_lost(report);
	check_shops_and_items(report, 1);
	assert_json_holds(member_at(report, "events.1.key"), parse_json("{\"shop\": 1, \"item\": \"tea\"}"),
	                  "an event");
	assert_json_holds(member_at(probetop_json("--view", session), "probes"), member_at(report, "probes"),
	                  "viewed");
	check_shops_and_items(probetop_json("--view", session, "--view", session), 2);
	check_shops_and_items(probetop_json("--view", session, "--from", "0"), 1);
	check_shops_and_items(probetop_json("--load", session, SALES), 1);
}

static void a_histogram_has_negative_values_and_weighs_stacks(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	const json_t *report =
		probetop_json("--hist", "sell amount", "--stacks", "sell", "--hist", "scale retval by(by)",
	                  "--events", "sell shop", "--save", session, SALES);
	const json_t *probe = report_probe(report, "sell");

	assert_json_holds(
		member_at(probe, "hist"),
		parse_json("{\"value\": \"amount\", \"count\": 300, \"sum\": 41850, \"min\": -10, \"max\": 289}"),
		"hist");
	assert_json_holds(member_at(probe, "hist.buckets.0"),
	                  parse_json("{\"low\": -10, \"high\": -10, \"count\": 1}"), "first bucket");
	assert_in_range(number_at(probe, "hist.p50"), 139 - 2, 139 + 2);
	assert_int_equal(stacks_sum(array_at(probe, "stacks"), "sell<sell_online", "sum"), 89 * 90 / 2);
	assert_int_equal(number_at(group_of(report_probe(report, "scale"), "{\"by\": 1}"), "hist.sum"), 150 * 7);
	assert_matches(child_out(probetop_run("--view", session, "-f", "folded")), ";sell_online;sell 4005$");
	assert_matches(child_out(probetop_run("--view", session, "-f", "folded", "--graph", "stacks")),
	               ";sell_online;sell 100$");

	const char *text = child_out(probetop_run("-b", "--view", session));

	assert_matches(text, "^ +300 +41850 +\\S+ +-10 +139.5 ");
	assert_matches(text, "^ +-15 +3 +1.0%");
	assert_matches(text,
	               "Groups of scale by by\n.* by\n +150 +50.0% .* 0 +0\n +150 +50.0% .* 1050 +7.0 +7 +1$");
}

/* Four of the 10,000 requests are slow, and all have one hit. */
static void a_text_report_leads_with_the_groups_that_took_longest(UNUSED_STATE)
{
	const char *text = child_out(
		probetop_run("-b", "-i", "600", "--latency", "serve by request", "--", fixture_path("stalls")));

	assert_matches(text, "^Groups of serve by request\n.* request\n.* [2468]000$");
	assert_matches(text, "^Its slowest calls\n.*\n +where request is [2468]000$");
}

static void groups_of_one_name_keep_their_own_conditions(UNUSED_STATE)
{
	const json_t *report = probetop_json("--count", "sell by n=shop", "--count", "sell by n=amount", SALES);
	const char *first = text_at(group_of(member_at(report, "probes.0"), "{\"n\": 1}"), "condition");
	const char *second = text_at(group_of(member_at(report, "probes.1"), "{\"n\": 1}"), "condition");

	assert_matches(textf("%s, %s", first, second), "^(shop == 1, amount == 1|amount == 1, shop == 1)$");
}

static void a_point_carries_a_probe_for_each_question(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--count", "sell", "--count", "sell if shop == 0", "--stacks", "sell if shop == 0",
	                  "--count", "sell if amount < 0", "--count", "sell by retval", "--count", "sell by comm",
	                  "--events", "scale by factor if by == 1", "--count", "look_up by name", SALES);

	assert_int_equal(json_array_size(array_at(report, "probes")), 7);
	assert_int_equal(number_at(probe_with(report, "spec", "sales:sell"), "hits"), 300);
	assert_int_equal(stacks_count(array_at(probe_with(report, "condition", "shop == 0"), "stacks"), ""), 100);
	assert_int_equal(number_at(probe_with(report, "condition", "amount < 0"), "hits"), 10);
	assert_int_equal(number_at(group_of(probe_with(report, "by", "retval"), "{\"retval\": 4}"), "hits"), 60);
	assert_int_equal(number_at(group_of(probe_with(report, "by", "comm"), "{\"comm\": \"sales\"}"), "hits"),
	                 300);
	assert_int_equal(number_at(report_probe(report, "look_up"), "ungrouped_hits"), 1);
	/* It has a parameter called `by`, so the spec keeps the meaning that it had before there were groups. */
	assert_null(member_at(report_probe(report, "scale"), "groups"));
	assert_json_holds(member_at(report, "events.0.args"), parse_json("{\"by\": \"1\", \"factor\": \"7\"}"),
	                  "args");
}

/* These take a shorter way through the kernel side. */
static void values_in_registers_count_alike(UNUSED_STATE)
{
	const json_t *report = probetop_json("--count", "scale by(by)", "--hist", "sell amount by shop", SALES);

	assert_int_equal(number_at(group_of(report_probe(report, "scale"), "{\"by\": 0}"), "hits"), 150);
	assert_int_equal(number_at(report_probe(report, "sell"), "hist.sum"), 41850);
	for (int shop = 0; shop < 3; shop++) {
		const json_t *group = group_of(report_probe(report, "sell"), textf("{\"shop\": %d}", shop));

		assert_int_equal(number_at(group, "hits"), 100);
		assert_int_equal(number_at(group, "hist.sum"), 100 * (shop - 10) + 3 * 4950);
	}
}

static void comm_can_be_tested_beside_four_strings(UNUSED_STATE)
{
	const json_t *report = probetop_json(
		"--events", "sell a=item b=arg1:string c=+1(item):string d=+2(item):string if comm == \"sales\"",
		SALES);

	assert_int_equal(report_hits(report, "sell"), 300);
	assert_string_equal(text_at(report, "events.1.args.d"), "\"a\"");
}

static void heavy_groups_stay_exact_in_a_flood_of_keys(UNUSED_STATE)
{
	enum {
		CUSTOMERS = 20000
	};
	const json_t *report =
		probetop_finish(child_run(ARGV(probetop_path(), "-f", "json", "-i", "0.05", "--latency",
	                                   "look_up by customer,name", SALES, "20000"),
	                              &(ChildOptions){.environment = ARGV("PROBETOP_TABLE_LIMIT=4096")}));
	const json_t *probe = report_probe(report, "look_up");

	assert_int_equal(number_at(probe, "hits"), 2 * CUSTOMERS + 1);
	assert_int_equal(number_at(probe, "latency.count"), 2 * CUSTOMERS + 1);
	assert_int_equal(number_at(group_of(probe, "{\"customer\": -1, \"name\": \"odd regular\"}"), "hits"),
	                 CUSTOMERS / 2);
	assert_int_equal(number_at(group_of(probe, "{\"customer\": 0, \"name\": \"even regular\"}"), "hits"),
	                 CUSTOMERS / 2);
	assert_int_equal(json_array_size(array_at(probe, "groups")) - 2 + number_at(probe, "ungrouped_hits"),
	                 CUSTOMERS + 1);
}

static void what_cannot_be_grouped_or_summed_is_refused(UNUSED_STATE)
{
	const char *const mistakes[][3] = {
		{"--count", "sell by shop,item,amount,pid,tid", "column 30): hits can be grouped by at most 4"},
		{"--count", "sell by shop,shop", "column 14): the hits are grouped by this already"},
		{"--count", "sell by shop == 1", "needs `if`"},
		{"--count", "sell by shp", "shop"},
		{"--hist", "sell", "needs a value"},
		{"--hist", "sell item", "use `by item`"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
		Child *probetop = probetop_run("-b", mistakes[i][0], mistakes[i][1], SALES);

		assert_in_range(child_wait(probetop), 1, 2);
		assert_contains(child_err(probetop), mistakes[i][2]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_measure_is_kept_for_each_group_and_survives_a_session),
		TEST(a_histogram_has_negative_values_and_weighs_stacks),
		TEST(a_text_report_leads_with_the_groups_that_took_longest),
		TEST(groups_of_one_name_keep_their_own_conditions),
		TEST(a_point_carries_a_probe_for_each_question),
		TEST(values_in_registers_count_alike),
		TEST(comm_can_be_tested_beside_four_strings),
		TEST(heavy_groups_stay_exact_in_a_flood_of_keys),
		TEST(what_cannot_be_grouped_or_summed_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
