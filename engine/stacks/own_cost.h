/* Finds the part of a CPU sample that is probetop's own doing: a probe's trap, or one of its BPF programs. */
#pragma once

#include "engine/kernel/frames.h"
#include "engine/links/links.h"

/* Of a sample's kernel frames, innermost first. It is empty if there is no such part. */
typedef struct {
	uint32_t first;
	uint32_t end;
} OwnCost;

OwnCost own_cost_find(KernelFrames *kernel, const Programs *programs, const Links *links,
                      const __u64 *addresses, uint32_t count);
