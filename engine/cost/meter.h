/* How the governor and the slices read what probes and profiles have cost. */
#pragma once

#include "engine/attach/probe_table.h"

typedef struct {
	/* Adds what has been spent since the last time to every window of every probe and profile. */
	void (*charge)(void *data);
	Spending (*profiles_spent)[WINDOWS]; /* by ProfileKind */
	void *data;
} Meter;

/* Empties a window, and gives what it held for each nanosecond of a period: `ns` is then a share of one CPU.
 */
static inline Spending meter_take(Spending *window, uint64_t period_ns)
{
	Spending taken = *window;

	*window = (Spending){0};
	return (Spending){taken.ns / (double)MAX(period_ns, 1), taken.traps / (double)MAX(period_ns, 1)};
}
