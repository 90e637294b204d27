/* A probe's durations: the histogram from its tallies, and its slowest calls. */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/tracer.h"

/* Starts taking in slow calls. */
void latency_listen(Tracer *tracer);

/* Brings probe->shown.latency up to date with the probe's Readings. */
void latency_refresh(Tracer *tracer, TracedProbe *probe, const GArray *readings);
/* Forgets the kernel side's idea of what is slow. */
void latency_clear(Tracer *tracer);

/* All the durations among some Readings. */
Histogram latency_histogram(const GArray *readings);
