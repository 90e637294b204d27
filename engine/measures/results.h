/* Keeps the figures of every probe up to date, and publishes them. */
#pragma once

#include "engine/tracer.h"

/* After the tallies have been read. */
void results_refresh(Tracer *tracer, uint64_t read_ns);
void results_clear(Tracer *tracer);
/* The Probes for a snapshot. */
GArray *results_publish(const Tracer *tracer);
