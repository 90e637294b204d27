#include "tests/support/invariants.h"

#include "tests/support/report.h"
#include "tests/support/scope.h"

/* Wide enough for sums of the largest figures that a file can hold. */
typedef __int128 Amount;

#define AT_MOST(part, whole, where) check((part) <= (whole), part, #part " <= " #whole, whole, where)
#define EQUAL(parts, whole, where) check((parts) == (whole), parts, #parts " == " #whole, whole, where)

static void check(bool holds, Amount left, const char *rule, Amount right, const json_t *where)
{
	if (!holds)
		fail_test("a report breaks the rule %s, with %.0Lf and %.0Lf, in %s", rule, (long double)left,
		          (long double)right, describe_json(where));
}

/* 0 if it is absent. */
static Amount figure(const json_t *value, const char *path)
{
	return json_integer_value(member_at(value, path));
}

static Amount sum(const json_t *value, const char *list, const char *key)
{
	const json_t *members = member_at(value, list);
	Amount total = 0;

	for (size_t i = 0; i < json_array_size(members); i++)
		total += json_integer_value(json_object_get(json_array_get(members, i), key));
	return total;
}

static void check_histogram(const json_t *histogram)
{
	const char *const rising[] = {"min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns"};

	EQUAL(sum(histogram, "buckets", "count"), figure(histogram, "count"), histogram);
	for (size_t i = 1; i < G_N_ELEMENTS(rising) && member_at(histogram, "p50_ns"); i++)
		AT_MOST(figure(histogram, rising[i - 1]), figure(histogram, rising[i]), histogram);
}

static void check_spent(const json_t *spent)
{
	Amount parts = figure(spent, "running_ns") + figure(spent, "waiting_ns") + figure(spent, "blocked_ns") +
	               figure(spent, "unsplit_ns");

	if (member_at(spent, "running_ns"))
		EQUAL(parts, figure(spent, "sum_ns"), spent);
}

static void check_level(const json_t *level)
{
	size_t index;
	json_t *member;

	if (member_at(level, "split"))
		EQUAL(figure(level, "self_ns") + sum(level, "inside", "sum_ns"), figure(level, "split.sum_ns"),
		      level);
	check_spent(member_at(level, "self"));
	check_spent(member_at(level, "split"));
	json_array_foreach (member_at(level, "inside"), index, member)
		check_spent(member);
	json_array_foreach (member_at(level, "below"), index, member)
		check_level(member);
}

static void check_explained(const json_t *call)
{
	Amount parts = figure(call, "running_ns") + figure(call, "waiting_ns") + figure(call, "blocked_ns") +
	               figure(call, "unsplit_ns");

	EQUAL(parts, figure(call, "duration_ns"), call);
	AT_MOST(sum(call, "calls", "duration_ns"), figure(call, "duration_ns"), call);
	/* The kernel side keeps its totals apart from the waits that it lists. */
	if (figure(call, "cut.waits") == 0) {
		EQUAL(sum(call, "blocked", "sum_ns"), figure(call, "blocked_ns"), call);
		EQUAL(sum(call, "waiting", "sum_ns"), figure(call, "waiting_ns"), call);
	}
}

static void check_probe(const json_t *probe, Amount elapsed_ns)
{
	size_t index;
	json_t *call;

	json_array_foreach (member_at(probe, "explained"), index, call)
		check_explained(call);
	AT_MOST(figure(probe, "attached_ns"), elapsed_ns, probe);
	AT_MOST(sum(probe, "by_process", "hits"), figure(probe, "hits"), probe);
	AT_MOST(sum(probe, "stacks", "count"), figure(probe, "hits"), probe);
	check_histogram(member_at(probe, "latency"));
	check_histogram(member_at(probe, "latency.recent"));
	check_level(probe);
	EQUAL(sum(probe, "hist.buckets", "count"), figure(probe, "hist.count"), probe);
	if (member_at(probe, "ungrouped_hits"))
		EQUAL(sum(probe, "groups", "hits") + figure(probe, "ungrouped_hits"), figure(probe, "hits"), probe);
}

static bool is_of_main_thread(const json_t *report, const json_t *stack)
{
	const json_t *frames = member_at(stack, "frames");
	const json_t *outermost = json_array_get(frames, json_array_size(frames) - 1);

	if (json_is_integer(outermost))
		outermost = json_array_get(member_at(report, "frames"), (size_t)json_integer_value(outermost));
	return g_strcmp0(json_string_value(member_at(outermost, "function")), "_start") == 0;
}

/* No wait is longer than the trace, and each process has one main thread. */
static void check_waits(const json_t *report, Amount elapsed_ns)
{
	const char *kind = json_string_value(member_at(report, "target.kind")) ?: "";
	Amount processes = MAX(figure(report, "target.processes"), 1) + figure(report, "target.children");
	Amount main_threads_ns = 0;
	size_t index;
	json_t *stack;

	json_array_foreach (member_at(report, "offcpu"), index, stack) {
		/* A range has the time of waits that began before it, but does not count them. */
		if (!json_is_true(member_at(report, "is_range")))
			AT_MOST(figure(stack, "sum_ns"), figure(stack, "count") * elapsed_ns, stack);
		main_threads_ns += is_of_main_thread(report, stack) ? figure(stack, "sum_ns") : 0;
	}
	if (g_str_equal(kind, "process") || g_str_equal(kind, "command"))
		AT_MOST(main_threads_ns, processes * elapsed_ns, member_at(report, "offcpu"));
}

static void check_heap(const json_t *leaks)
{
	AT_MOST(sum(leaks, "stacks", "count"), figure(leaks, "allocations"), leaks);
	AT_MOST(sum(leaks, "since_mark", "count"), sum(leaks, "stacks", "count"), leaks);
	AT_MOST(sum(leaks, "since_mark", "bytes"), sum(leaks, "stacks", "bytes"), leaks);
}

void assert_report_is_consistent(const json_t *report)
{
	Amount elapsed_ns = figure(report, "elapsed_ns");
	size_t index;
	json_t *probe;

	AT_MOST(figure(report, "target.missed_children"), figure(report, "target.children"),
	        member_at(report, "target"));
	json_array_foreach (member_at(report, "probes"), index, probe)
		check_probe(probe, elapsed_ns);
	check_waits(report, elapsed_ns);
	check_heap(member_at(report, "leaks"));
}

void assert_blocked_fits(const json_t *report, int threads)
{
	AT_MOST(sum(report, "offcpu", "sum_ns"), threads * figure(report, "elapsed_ns"),
	        member_at(report, "offcpu"));
}
