#include "engine/results/graph.h"

#include <math.h>

#include "engine/system/arrays.h"

const char *const graph_names[] = {
	[GRAPH_PROFILE] = "profile", [GRAPH_OFFCPU] = "offcpu",
	[GRAPH_LEAKS] = "leaks",     [GRAPH_THREADS] = "threads",
	[GRAPH_WAKERS] = "wakers",   [GRAPH_STACKS] = "stacks",
	[GRAPH_HIST] = "hist",       NULL,
};

const GraphType graph_types[] = {
	[GRAPH_PROFILE] =
		{"CPU profile", "samples", WEIGHT_NONE, TINT_RED, {{"samples", "count"}, {"cpu", "nanoseconds"}}},
	[GRAPH_OFFCPU] =
		{"Blocked time", "waits", WEIGHT_NS, TINT_BLUE, {{"contentions", "count"}, {"delay", "nanoseconds"}}},
	[GRAPH_LEAKS] = {"Outstanding memory",
                     "blocks",
                     WEIGHT_BYTES,
                     TINT_GREEN,
                     {{"inuse_objects", "count"}, {"inuse_space", "bytes"}}},
	[GRAPH_THREADS] =
		{"Sampled waits", "samples", WEIGHT_NS, TINT_BLUE, {{"samples", "count"}, {"delay", "nanoseconds"}}},
	[GRAPH_WAKERS] = {"Waits and wakers",
                      "waits",
                      WEIGHT_NS,
                      TINT_BLUE,
                      {{"contentions", "count"}, {"delay", "nanoseconds"}}},
	[GRAPH_STACKS] = {"Stacks", "hits", WEIGHT_NONE, TINT_YELLOW, {{"hits", "count"}}},
	[GRAPH_HIST] =
		{"Stacks by value", "hits", WEIGHT_VALUE, TINT_GREEN, {{"hits", "count"}, {"value", "count"}}},
};

const char *frame_identity(const Frame *frame)
{
	return frame->spec ?: frame->function;
}

unsigned graphs_measured(const Snapshot *snapshot)
{
	unsigned measured = 0;

	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (snapshot->profiles[kind].on || snapshot->profiles[kind].stacks)
			measured |= 1U << kind;
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		if (probe->stacks || probe->measures & MEASURE_STACKS)
			measured |= 1U << GRAPH_STACKS | (probe->hist ? 1U << GRAPH_HIST : 0);
	return measured;
}

unsigned graphs_asked_for(const Snapshot *snapshot)
{
	unsigned graphs = graphs_measured(snapshot);

	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		graphs &= ~((unsigned)snapshot->profiles[kind].automatic << kind);
	return graphs;
}

unsigned graphs_preferred(const Snapshot *snapshot)
{
	return graphs_asked_for(snapshot) ?: graphs_measured(snapshot) & 1U << GRAPH_PROFILE;
}

uint64_t graph_amount(GraphKind kind, const Stack *stack, bool recent_only)
{
	bool weighed = graph_types[kind].weight != WEIGHT_NONE;
	int64_t recent = weighed ? stack->recent_weight : stack->recent_count;

	if (recent_only)
		return (uint64_t)MAX(recent, 0);
	return weighed ? stack->weight : stack->count;
}

static uint64_t count_stacks(const GArray *stacks, bool recent_only)
{
	uint64_t count = 0;

	ARRAY_FOREACH (const Stack, stack, stacks)
		count += graph_amount(GRAPH_STACKS, stack, recent_only);
	return count;
}

static uint64_t count_hits_without_stack(const Snapshot *snapshot, const GraphRequest *request)
{
	uint64_t missing = 0;

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		uint64_t hits = request->recent_only ? probe->recent_hits : probe->hits;

		if (probe->stacks && (!request->spec || g_strcmp0(request->spec, probe_id(probe)) == 0))
			missing += hits - MIN(hits, count_stacks(probe->stacks, request->recent_only));
	}
	return missing;
}

/* A stack that is lost within a slice stands for as many as one that is kept. */
static uint64_t estimate_lost_stacks(const Snapshot *snapshot, const GraphRequest *request)
{
	double factor = 1;

	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		if (probe->stacks && (!request->spec || g_strcmp0(request->spec, probe_id(probe)) == 0))
			factor = MAX(factor, (double)probe->hits / (double)MAX(probe_counted_hits(probe, false), 1));
	return (uint64_t)MIN((double)snapshot->lost.stacks * factor, 0x1p62);
}

uint64_t graph_amount_with_lost(const Snapshot *snapshot, const GraphRequest *request, uint64_t amount)
{
	const Losses *lost = &snapshot->lost;

	/* Hits from before stacks were switched on have none either, and are no loss. */
	if (request->kind >= GRAPH_STACKS)
		return amount + (lost->stacks ? MIN(estimate_lost_stacks(snapshot, request),
		                                    count_hits_without_stack(snapshot, request))
		                              : 0);

	/* A block whose stack was lost is listed without one, and a thread's time goes to its next sample. */
	if (request->kind == GRAPH_LEAKS || request->kind == GRAPH_THREADS)
		return amount;

	uint64_t kept = count_stacks(snapshot->profiles[request->kind].stacks, false);
	uint64_t unnamed =
		lost->stacks - MIN(lost->stacks, count_hits_without_stack(snapshot, &(GraphRequest){0}));
	double more = ceil((double)amount * ((double)lost->samples + (double)unnamed) / (double)MAX(kept, 1));

	return amount + (uint64_t)MIN(more, 0x1p62);
}
