/* Holds each probe and profile to the budget: in slices of time where its measures allow, else by a pause. */
#pragma once

#include "engine/cost/costs.h"
#include "engine/cost/meter.h"

typedef struct Governor Governor;

/* It borrows the options, and starts switched off. */
Governor *governor_new(const CostsOptions *options, Meter meter);
void governor_free(Governor *governor);
/* As costs_on_slicing(). */
void governor_on_slicing(Governor *governor, void (*tell)(void *data), void *data);

/* Call too when probes or settings have changed. Sliced probes that may no longer be so come on for good. */
void governor_switch(Governor *governor, bool governs);
