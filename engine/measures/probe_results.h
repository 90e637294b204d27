/* The way of the probes' figures: from the kernel side's counters to rows, and from totals to snapshots. */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/measures/tallies.h"
#include "engine/results/recorder.h"

/* After the tallies and the levels have been read. */
void probe_results_read(const ProbeTable *probes, const Tallies *tallies, const RunState *run, Draft *draft);
/* The Probes for a snapshot. */
GArray *probe_results_publish(const ProbeTable *probes, const Recorder *recorder, const RunState *run,
                              Store *store);
void probe_results_clear(const ProbeTable *probes);
