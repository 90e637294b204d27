// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tells whether a hit comes from an interrupt, and so is none of the current task's doing. */
#pragma once

#include "bpf/base.h"

/* In the kernel's preemption count: serving a soft interrupt, a hard one, or a non-maskable one. */
#define SERVING_INTERRUPT 0xff0100
#define SERVING_SOFT_INTERRUPT 0x100

KERNEL_TYPES_BEGIN

struct thread_info___counting {
	__u64 preempt_count;
};

struct cfs_rq___queued {
	void *rq;
};

struct sched_entity___queued {
	struct cfs_rq___queued *cfs_rq;
};

struct task_struct___counting {
	struct thread_info___counting thread_info;
};

struct task_struct___queued {
	struct sched_entity___queued se;
};

KERNEL_TYPES_END

/*
 * arm64 keeps the count in the task. x86-64 keeps it for each CPU, at a distance from that CPU's run queue
 * which the engine finds in BTF. Gives its bits of SERVING_INTERRUPT; 0 where it cannot be found.
 */
__noinline int is_in_interrupt(const struct settings *current)
{
	struct task_struct___counting *counting = (void *)bpf_get_current_task();
	struct task_struct___queued *queued = (void *)counting;
	__u32 count = 0;

	if (bpf_core_field_exists(counting->thread_info.preempt_count))
		count = BPF_CORE_READ(counting, thread_info.preempt_count);
	else if (current && current->preempt_count_offset && bpf_core_field_exists(queued->se.cfs_rq))
		bpf_probe_read_kernel(&count, sizeof(count),
		                      (const char *)BPF_CORE_READ(queued, se.cfs_rq, rq) +
		                          current->preempt_count_offset);
	return count & SERVING_INTERRUPT;
}
