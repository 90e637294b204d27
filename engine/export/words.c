#include "engine/export/words.h"

#include <inttypes.h>

#include "engine/system/arrays.h"

#define ESTIMATES_LISTED 5

const char *const target_kind_words[] = {
	[TARGET_KERNEL] = "kernel",   [TARGET_BINARY] = "binary", [TARGET_PROCESS] = "process",
	[TARGET_COMMAND] = "command", [TARGET_CGROUP] = "cgroup", NULL,
};

const char *const probe_state_words[] = {
	[PROBE_PENDING] = "pending", [PROBE_ATTACHED] = "attached", [PROBE_DETACHED] = "detached",
	[PROBE_PAUSED] = "paused",   [PROBE_FAILED] = "failed",     NULL,
};

const char *const measure_words[] = {"count", "stacks",  "latency", "events", "inside",
                                     "hist",  "explain", "calls",   NULL};

const char *const event_kind_words[] = {
	[EVENT_INSTANT] = "instant",
	[EVENT_RETURNED] = "call",
	[EVENT_UNFINISHED] = "unfinished",
	[EVENT_NO_ENTRY] = "return",
	NULL,
};

const HistogramWords duration_words = {"sum_ns", "min_ns", "max_ns", "p50_ns",
                                       "p90_ns", "p99_ns", "low_ns", "high_ns"};
const HistogramWords value_words = {"sum", "min", "max", "p50", "p90", "p99", "low", "high"};

Figure words_for_amount(GraphKind kind, uint64_t amount)
{
	if (graph_types[kind].weight == WEIGHT_NONE || graph_types[kind].weight == WEIGHT_VALUE)
		return units_exact(amount);
	return graph_types[kind].weight == WEIGHT_NS ? units_duration(amount) : units_bytes(amount);
}

static void add_loss(GPtrArray *sentences, const char *what, uint64_t count)
{
	if (count)
		g_ptr_array_add(sentences, g_strdup_printf("%s: %" PRIu64 ".", what, count));
}

char *words_for_estimate(const Snapshot *snapshot, const Probe *probe, bool recent)
{
	if (!probe_is_estimated(probe, recent))
		return NULL;

	bool has_calls = probe->measures & (MEASURE_LATENCY | MEASURE_EVENTS);
	const char *only_seen = probe->measures & MEASURE_EVENTS    ? "events"
	                        : probe->measures & MEASURE_EXPLAIN ? "explained calls"
	                                                            : "slowest calls";

	return g_strdup_printf("estimated from slices, on for %s of the time%s%s%s",
	                       units_percent(probe_duty(snapshot, probe, recent)).text, has_calls ? "; its " : "",
	                       has_calls ? only_seen : "", has_calls ? " are of those only" : "");
}

/* Of an interval in which very many calls pass a condition, the first are kept beside the slowest. */
char *words_for_explained(uint64_t listed, uint64_t returned, bool is_estimate)
{
	Figure all = units_marked(units_exact(MAX(returned, listed)), is_estimate);

	if (listed >= returned)
		return g_strdup_printf("%" PRIu64 " of %s", listed, all.text);
	if (listed <= SLOW_CALLS_KEPT || returned <= PASSING_CALLS_KEPT)
		return g_strdup_printf("the slowest %" PRIu64 " of %s", listed, all.text);
	return g_strdup_printf("the slowest %d and %" PRIu64 " others of %s", SLOW_CALLS_KEPT,
	                       listed - SLOW_CALLS_KEPT, all.text);
}

static void add_estimates(GPtrArray *sentences, const Snapshot *snapshot)
{
	uint64_t count = 0, cut_short = 0;

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		g_autofree char *estimate = words_for_estimate(snapshot, probe, false);

		cut_short += probe->latency ? probe->latency->cut_short : 0;
		if (estimate && ++count <= ESTIMATES_LISTED)
			g_ptr_array_add(sentences, g_strdup_printf("The counts and sums of %s are %s.",
			                                           probe_event_name(probe), estimate));
	}
	add_loss(sentences, "Further probes whose figures are estimated", count - MIN(count, ESTIMATES_LISTED));
	add_loss(sentences, "Long calls that outlasted the wait after a slice, and have no duration (estimated)",
	         cut_short);
}

GStrv words_for_shortfalls(const Snapshot *snapshot)
{
	GPtrArray *sentences = g_ptr_array_new();
	const Target *target = &snapshot->target;

	if (snapshot->is_basic)
		g_ptr_array_add(sentences, g_strdup("Measured by the basic tier."));
	if (snapshot->narrowed_to)
		g_ptr_array_add(sentences, g_strdup_printf("Narrowed to %s.", snapshot->narrowed_to));
	add_estimates(sentences, snapshot);
	add_loss(sentences, "Hits lost", snapshot->lost.hits);
	add_loss(sentences, "Stacks lost", snapshot->lost.stacks);
	add_loss(sentences, "Events lost", snapshot->lost.events);
	add_loss(sentences, "Calls that could not be timed", snapshot->lost.calls);
	add_loss(sentences, "Allocations that could not be tracked", snapshot->lost.allocations);
	add_loss(sentences, "Samples lost", snapshot->lost.samples);
	add_loss(sentences, "Oldest events no longer kept", timeline_evicted(snapshot->timeline));
	add_loss(sentences, "Children that ended too soon to be traced, or found no room",
	         target->missed_children);
	if (target->unobserved_ns)
		g_ptr_array_add(sentences,
		                g_strdup_printf("New children (%" PRIu64 ") ran unobserved for %s in all.",
		                                target->children, units_duration(target->unobserved_ns).text));
	g_ptr_array_add(sentences, NULL);
	return (GStrv)g_ptr_array_free(sentences, FALSE);
}
