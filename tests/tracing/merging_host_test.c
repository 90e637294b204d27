/* The laws that merging sessions obeys. */
#include "tests/support/support.h"

static const char *released(const char *name)
{
	return source_path(textf("tests/released/version-1/%s.session", name));
}

static const char *merge(const char *first, const char *second)
{
	static int merges;
	const char *sum = scratch_path(textf("sum%d", merges++));

	probetop_json("--view", first, "--view", second, "--save", sum);
	return sum;
}

static gboolean multiply(const GMatchInfo *match, GString *text, void *factor)
{
	g_autofree char *number = g_match_info_fetch(match, 1);

	g_string_append_printf(text, "%d", (int)g_ascii_strtoll(number, NULL, 10) * *(int *)factor);
	return FALSE;
}

/* A session in which each figure that adds up is this multiple of the number after an @ in the template. */
static const char *times(int factor)
{
	g_autoptr(GRegex) figure = g_regex_new("@(\\d+)", 0, 0, NULL);
	g_autofree char *text =
		g_regex_replace_eval(figure, file_text(source_path("tests/fixtures/sessions/every-figure.template")),
	                         -1, 0, 0, multiply, &factor, NULL);

	return scratch_write(textf("times%d", factor), text);
}

static void each_figure_adds_up(UNUSED_STATE)
{
	assert_json_holds(read_session(merge(times(2), times(5))), read_session(times(7)), "2 + 5");
	assert_json_holds(read_session(merge(times(5), times(2))), read_session(times(7)), "5 + 2");
}

static void what_only_one_run_has_is_kept(UNUSED_STATE)
{
	const char *nothing = scratch_write(
		"nothing",
		"{\"version\": 1, \"started_ns\": 1000, \"target\": {\"kind\": \"process\", \"name\": \"server\"}}");

	assert_json_holds(read_session(merge(times(3), nothing)), read_session(times(3)), "3 + 0");
	assert_json_holds(read_session(merge(nothing, times(3))), read_session(times(3)), "0 + 3");
}

/* One call, one event and one block, whose times are all multiples of `ns`. */
static const char *one_call(int ns)
{
	const char *event = textf(
		"{\"probe\": \"serve\", \"kind\": \"call\", \"time_ns\": %d, \"duration_ns\": %d}", 10 * ns, ns);
	const char *latency = textf("{\"count\": 1, \"sum_ns\": %1$d, \"min_ns\": %1$d, \"max_ns\": %1$d, "
	                            "\"floor_ns\": %1$d, \"slowest\": [%2$s], "
	                            "\"buckets\": [{\"low_ns\": %1$d, \"high_ns\": %1$d, \"count\": 1}]}",
	                            ns, event);

	return scratch_write(
		textf("call%d", ns),
		textf("{\"version\": 1, \"started_ns\": %1$d, \"elapsed_ns\": 1000, \"events\": [%2$s], \"output\": "
	          "[\"%1$d\"], \"warnings\": [\"%1$d\", \"both\"], "
	          "\"probes\": [{\"spec\": \"serve\", \"hits\": 1, \"cost_ns\": %1$d, \"latency\": %3$s}], "
	          "\"leaks\": {\"allocations\": 1, \"stacks\": [{\"count\": 1, \"bytes\": 8, \"age_ns\": %1$d, "
	          "\"frames\": [{\"function\": \"malloc\"}]}]}}",
	          ns, event, latency));
}

static void extremes_and_means_are_those_of_both_in_either_order(UNUSED_STATE)
{
	const json_t *expected = parse_json(
		"{\"started_ns\": 10, \"events\": [{\"time_ns\": 100}, {\"time_ns\": 300}], \"leaks\": {\"stacks\": "
		"[{\"age_ns\": 30}]}, "
		"\"probes\": [{\"cost_ns\": 20, \"attached_ns\": 2000, \"latency\": {\"min_ns\": 10, \"max_ns\": 30, "
		"\"floor_ns\": 30, \"p50_ns\": 10, \"p99_ns\": 30, "
		"\"slowest\": [{\"duration_ns\": 30}, {\"duration_ns\": 10}], \"buckets\": [{\"low_ns\": 10}, "
		"{\"low_ns\": 30}]}}]}");
	const json_t *sum = read_session(merge(one_call(10), one_call(30)));

	assert_json_holds(sum, expected, "10 + 30");
	assert_json_holds(sum,
	                  parse_json("{\"output\": [\"10\", \"30\"], \"warnings\": [\"10\", \"both\", \"30\"]}"),
	                  "10 + 30");
	assert_json_holds(read_session(merge(one_call(30), one_call(10))), expected, "30 + 10");
}

/* A mean cost is rounded at each step. */
static json_t *without_costs(json_t *session, json_t *costs)
{
	size_t index;
	json_t *probe;

	json_array_foreach (array_at(session, "probes"), index, probe) {
		json_array_append_new(costs, json_integer(json_integer_value(member_at(probe, "cost_ns"))));
		json_object_del(probe, "cost_ns");
	}
	return session;
}

static void check_associativity(const char *a, const char *b, const char *c)
{
	json_t *left_costs = parse_json("[]");
	json_t *right_costs = parse_json("[]");
	const json_t *left = without_costs(read_session(merge(merge(a, b), c)), left_costs);
	const json_t *right = without_costs(read_session(merge(a, merge(b, c))), right_costs);

	assert_json_holds(left, right, "(a + b) + c");
	assert_json_holds(right, left, "a + (b + c)");
	for (size_t i = 0; i < json_array_size(left_costs); i++)
		assert_true(llabs(json_integer_value(json_array_get(left_costs, i)) -
		                  json_integer_value(json_array_get(right_costs, i))) <= 1);
}

static void grouping_makes_no_difference(UNUSED_STATE)
{
	check_associativity(released("probes"), released("console"), released("by-process"));
	check_associativity(released("kernel"), released("surveys"), released("merged"));
	check_associativity(released("console"), times(2), released("probes"));
	check_associativity(released("surveys"), released("probes"), released("console"));
}

static void the_released_build_merged_alike(UNUSED_STATE)
{
	const char *sum = merge(merge(released("probes"), released("surveys")),
	                        merge(released("by-process"), released("kernel")));

	assert_json_holds(without_costs(read_session(sum), NULL),
	                  without_costs(read_session(released("merged")), NULL), "merged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_figure_adds_up),
		TEST(what_only_one_run_has_is_kept),
		TEST(extremes_and_means_are_those_of_both_in_either_order),
		TEST(grouping_makes_no_difference),
		TEST(the_released_build_merged_alike),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
