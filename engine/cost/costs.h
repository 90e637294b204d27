/* What each probe and profile costs the target, and the governor that detaches one that costs more than the
 * budget. */
#pragma once

#include "engine/attach/probe_table.h"

typedef struct Costs Costs;

Costs *costs_new(Tracer *tracer);
void costs_free(Costs *costs);

/* Call when probes have been attached or the settings have changed. It calibrates when that is first needed.
 */
void costs_reconsider(Costs *costs);

/* Sets every probe's cost over the interval that has just ended, its cost for a hit, and its latency floor.
 */
void costs_refresh(Costs *costs, uint64_t interval_ns);
