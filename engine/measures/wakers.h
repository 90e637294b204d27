/* Who ended each wait: for all blocked time as a measure of its own, and for the waits of explained calls. */
#pragma once

#include "bpf/shared_journal.h"
#include "engine/attach/kernel_backend.h"
#include "engine/measures/profiler.h"
#include "engine/programs/scheduler.h"

typedef struct {
	Scheduler *scheduler;
	KernelProbes *kernel;
	StackTable *stacks;
	ValueNames *names;
	Store *store;
} Wakers;

/* As scheduler_start(), for a use that takes wakers' stacks. */
bool wakers_start(const Wakers *wakers, enum scheduler_use use, GError **error);
/* A blocked path with its waker and its lock, as they were at that time. It stays as it is if the waker is
 * unknown. */
const Path *wakers_join(const Wakers *wakers, const Path *blocked, struct waker waker, uint64_t time_ns);

/* It goes with the measure of blocked time, whose waits it tells apart. */
Profiler wakers_profiler(Wakers wakers);
