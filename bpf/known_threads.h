// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The table of the target's threads and probetop's, by the ids that tracepoints record. */
#pragma once

#include "bpf/base.h"

struct known_thread {
	__u32 pid;
	__u32 tid;
	__u64 task;
	__u64 is_target; /* or has been; otherwise it is probetop's, or its child's until that execs */
};

/* By the id in the initial namespace. */
HASH_MAP(known_threads, __u32, struct known_thread, 131072);

static __always_inline const struct known_thread *thread_known_as(__u32 id)
{
	return bpf_map_lookup_elem(&known_threads, &id);
}

static __always_inline void remember_thread(const struct settings *current, struct task_struct *task,
                                            bool is_target)
{
	__u32 id = BPF_CORE_READ(task, pid);
	struct known_thread thread = {task_pid(current, task), task_tid(current, task), (__u64)task, is_target};

	if (bpf_map_update_elem(&known_threads, &id, &thread, BPF_ANY))
		count_loss(LOSS_CHILDREN);
}
