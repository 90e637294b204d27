/* Blocked time by stack: the waits that have ended, which the kernel side adds up, and those that go on. */
#pragma once

#include "engine/measures/profiler.h"
#include "engine/programs/scheduler.h"
#include "engine/tracee/run_state.h"

Profiler offcpu_profiler(Scheduler *scheduler, Spaces *spaces, StackTable *stacks, const RunState *tracing);
