/*
 * Keeps probes within the budget by having them on in slices of time, placed at random. All share one
 * schedule, so the kernel is asked for as few changes for a thousand probes as for one.
 */
#pragma once

#include "engine/cost/costs.h"
#include "engine/cost/meter.h"

typedef struct Slices Slices;

typedef struct {
	bool (*may_be_sliced)(void *data, const TracedProbe *probe);
	/* Must detach a probe that costs `share` while it is on, and that slices cannot serve. */
	void (*give_up)(void *data, TracedProbe *probe, double share, const char *obstacle);
	/* Called a moment before a probe has its first slice. */
	void (*before_first_slice)(void *data);
	void *data;
} SlicePolicy;

/* It borrows the options. */
Slices *slices_new(const CostsOptions *options, Meter meter, SlicePolicy policy);
void slices_free(Slices *slices);

/* Mutes a probe that has just spent this in each nanosecond. It leaves by itself once it has become cheap. */
void slices_admit(Slices *slices, TracedProbe *probe, Spending pace);
/* Follows changes to the probes and to the policy. */
void slices_review(Slices *slices);
