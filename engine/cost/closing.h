/*
 * Ends a probe's slice without a bias against long calls: it counts no more hits, but its breakpoints stay
 * until the calls that began in the slice have returned, or the wait has cost too much.
 */
#pragma once

#include "engine/cost/costs.h"
#include "engine/cost/meter.h"

typedef struct Closing Closing;

/* It borrows the options. */
Closing *closing_new(const CostsOptions *options, Meter meter);
void closing_free(Closing *closing);

/* Mutes the probe now. It is withdrawn later, unless it has been armed again or detached by then. */
void closing_begin(Closing *closing, TracedProbe *probe);
