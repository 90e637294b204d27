/* Lists the spans that are open by the stacks that began them, and counts those that can no longer end. */
#pragma once

#include "engine/measures/events.h"
#include "engine/measures/tallies.h"
#include "engine/results/recorder.h"

typedef struct OpenSpans OpenSpans;

typedef struct {
	Programs *programs;
	const ProbeTable *probes;
	Events *events;
	Tallies *tallies;
	StackTable *stacks;
	Store *store;
	const RunState *run;
} OpenSpansOptions;

OpenSpans *open_spans_new(OpenSpansOptions options);
void open_spans_free(OpenSpans *spans);

/*
 * Looks at every open span. Those whose process has ended, or whose probe is off, are taken out and counted
 * as unfinished. They stay in the list, with the age that they had.
 */
void open_spans_sweep(OpenSpans *spans);
/* Appends the gauges of the last sweep. */
void open_spans_read(OpenSpans *spans, Draft *draft);
/* Forgets those that were taken out: all of them, or if `probe` is not NULL, its own. */
void open_spans_forget(OpenSpans *spans, const Probe *probe);
/* Leaves out the spans that began before a moment. With 0, goes back to those and drops what was abandoned
 * since. */
void open_spans_set_aside(OpenSpans *spans, uint64_t before_ns);
