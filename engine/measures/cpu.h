/* Samples the stacks that are using a CPU: a timer on each thread of a tree, or an event on each CPU. */
#pragma once

#include "engine/measures/profiler.h"

Profiler cpu_profiler(Spaces *spaces, const ProcessTree *tree, bool follow_children);

/*
 * Has it take samples for explained calls too, whether the profile is on or not, or stop doing so. The
 * profile keeps its rate, by taking only some of them.
 */
bool cpu_lend_samples(ProfileRun *run, bool lends, GError **error);
/* Of the samples that are being taken; 0 if none are. */
uint32_t cpu_sample_hz(const ProfileRun *run);
