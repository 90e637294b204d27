/*
 * Keeps probes within the budget by having them on in slices of time, placed at random. All share one
 * schedule, so the kernel is asked for as few changes for a thousand probes as for one.
 *
 * A slice begins every 500 ms on average, or every 50 ms times the number of the target's processes if that
 * is longer, and seldom enough that attaching takes at most a twentieth of the time. It lasts as long as the
 * costliest probe can afford, from 10 ms to half of the time. The gap after it is on average long enough to
 * make up for its cost, and varies at random by up to half.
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
