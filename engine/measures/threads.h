/*
 * Splits each thread's time by the scheduler's own counts, and samples the stacks of those that are blocked.
 * The counts are read at each look and when a thread exits. A look samples the threads with the most blocked
 * time that has no stack yet, and one that has not moved needs no new stack. Looks become rarer to stay
 * within their budget, down to one for each refresh.
 */
#pragma once

#include "engine/measures/profiler.h"

Profiler threads_profiler(Spaces *spaces, StackTable *stacks);
/* The bytes behind a thread's name as it is shown. */
union task_name threads_kernel_name(const ProfileRun *run, const char *name);
