/* How the governor and the slices read what probes and profiles have cost. */
#pragma once

#include "engine/attach/probe_table.h"

typedef struct {
	/* Adds what has been spent since the last time to every window of every probe and profile. */
	void (*charge)(void *data);
	double (*profiles_spent_ns)[WINDOWS]; /* by ProfileKind */
	void *data;
} Meter;

/* Empties a window, and gives what it held. */
static inline double meter_take(double *spent_ns, CostWindow window)
{
	double taken = spent_ns[window];

	spent_ns[window] = 0;
	return taken;
}

/* The same, as a share of one CPU. */
static inline double meter_take_share(double *spent_ns, CostWindow window, uint64_t period_ns)
{
	return meter_take(spent_ns, window) / (double)MAX(period_ns, 1);
}
