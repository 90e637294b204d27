/* Outstanding blocks, of processes or of the kernel, by the stack that allocated them. */
#pragma once

#include "engine/attach/kernel_backend.h"
#include "engine/attach/placement.h"
#include "engine/attach/site_table.h"
#include "engine/measures/profiler.h"
#include "engine/tracee/run_state.h"

typedef struct {
	Placement *placement;
	SiteTable *sites;
	Links *links;
	KernelProbes *kernel_probes;
	StackTable *stacks;
	Recorder *recorder;
	const RunState *run;
} LeaksOptions;

Profiler leaks_profiler(LeaksOptions options);
/* Counts the blocks that are allocated from now on apart, or stops doing so. */
void leaks_mark(ProfileRun *run, bool marked);
