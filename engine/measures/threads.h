/* Splits each thread's time by the scheduler's own counts, and samples the stacks of those that are blocked.
 */
#pragma once

#include "engine/measures/profiler.h"

Profiler threads_profiler(Spaces *spaces, StackTable *stacks);
