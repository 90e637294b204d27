/*
 * How much faster the target runs between slices than within them, where hits are counted. If its CPU time
 * rises within slices by about what the probes cost, they have used idle time. If it does not, they have
 * taken the place of the program's own work, and so of hits. That cost is known only roughly, so a target's
 * reads and writes, where it makes many, are the second witness of its pace.
 */
#pragma once

#include "engine/programs/programs.h"

/* Sums over the latest few stretches of time. */
typedef struct {
	double wall_ns;
	double cpu_ns;
	double cost_ns;   /* of the sliced probes, which is part of the CPU time */
	double transfers; /* system calls that read or write */
} Usage;

typedef struct {
	double factor; /* at least 1 */
	bool may_be_low;
} Slowdown;

Slowdown slowdown_of(Usage within, Usage between);

typedef struct UsageWatch UsageWatch;

UsageWatch *usage_watch_new(const Programs *programs);
void usage_watch_free(UsageWatch *watch);
/*
 * Ends a stretch and begins the next. The stretch is added to `usage`, which may be NULL, unless a process
 * has come or gone in it. Older ones fade.
 */
void usage_watch_lap(UsageWatch *watch, double cost_ns, Usage *usage);
/* How many the target had at the last lap; 0 if it is not made of processes. */
guint usage_watch_processes(const UsageWatch *watch);
