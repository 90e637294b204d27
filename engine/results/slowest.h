/* More of a probe's slow calls than its totals keep: those of every interval of the history. */
#pragma once

#include "engine/results/snapshot.h"

typedef struct {
	GPtrArray *calls; /* the snapshot's SlowCalls, slowest first */
	/* An interval may have had further calls up to this long, for which it had no room; 0 if none did. */
	uint64_t unsure_ns;
} SlowestCalls;

/* With a group, only the calls that are in it. The caller owns the array. */
SlowestCalls slowest_calls(const Snapshot *snapshot, const Probe *probe, const GroupKey *group, guint most);
