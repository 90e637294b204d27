/*
 * The counters behind one set of labels: its hits, and the buckets of its two histograms. Every probetop has
 * the same bounds, so that Prometheus can add up the histograms of a fleet.
 */
#pragma once

#include "engine/results/snapshot.h"

typedef enum {
	DISTRIBUTION_LATENCY,
	DISTRIBUTION_VALUE,
	DISTRIBUTIONS,
} Distribution;

/* Two bounds for each power of two: durations from 255 ns to 69 s, and values from -1 to 2^40. */
#define LATENCY_BOUNDS 57
#define VALUE_BOUNDS 81
#define BOUNDS_MAX VALUE_BOUNDS

guint distribution_bounds(Distribution distribution);
/* The largest number in that bucket. It is the edge of one of the engine's own, so no count is a guess. */
int64_t distribution_bound(Distribution distribution, guint bucket);

typedef struct {
	int64_t sum;
	uint64_t counts[BOUNDS_MAX + 1]; /* not cumulative; after the last bound comes all that is larger */
} Buckets;

typedef struct {
	uint64_t hits;
	Buckets *buckets[DISTRIBUTIONS]; /* each NULL while it is empty */
} Counters;

void counters_clear(Counters *counters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counters, counters_clear)

Counters counters_of_probe(const Probe *probe);
Counters counters_of_group(const Snapshot *snapshot, const Probe *probe, const GroupKey *key);

void counters_add(Counters *sum, const Counters *more);
/* Counts stop at 0. */
void counters_subtract(Counters *rest, const Counters *less);
/* Whether any count is lower than it was. */
bool counters_have_fallen(const Counters *before, const Counters *now);
