/* Splits each thread's time by the scheduler's own counts, and samples the stacks of those that are blocked.
 */
#pragma once

#include "engine/measures/profiler.h"

Profiler threads_profiler(Spaces *spaces, StackTable *stacks);
/* The bytes behind a thread's name as it is shown. */
union task_name threads_kernel_name(const ProfileRun *run, const char *name);
