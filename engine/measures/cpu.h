/* Samples the stacks that are using a CPU: a timer on each thread of a tree, or an event on each CPU. */
#pragma once

#include "engine/measures/profiler.h"

Profiler cpu_profiler(Spaces *spaces, const ProcessTree *tree, bool follow_children);
