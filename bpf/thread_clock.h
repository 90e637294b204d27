// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A thread's time off the CPU: the scheduler program keeps it, for the threads that a handler has asked for.
 */
#pragma once

#include "bpf/base.h"

#define WATCHES 16

/* A visit that is open on a thread, and so has a share in its waits. */
struct watch {
	__u64 frame;
	__u64 return_address;
	__u64 stack;  /* of the present wait; 0 if it has no share in it */
	__u64 holder; /* as the visit's */
	__u32 pid;
	__u32 level; /* 0 in a free slot */
};

struct thread_clock {
	__u64 waiting_ns;
	__u64 blocked_ns;
	__u64 left_ns; /* 0 while it is on a CPU */
	__u64 woken_ns;
	struct watch watches[WATCHES];
};

TASK_MAP(thread_clocks, struct thread_clock);

static __always_inline struct thread_clock *clock_of(struct task_struct *task, __u64 flags)
{
	return bpf_task_storage_get(&thread_clocks, task, NULL, flags);
}
