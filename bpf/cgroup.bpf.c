// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps the set of traced processes equal to those in one cgroup and beneath it. */
#include "bpf/known_threads.h"
#include "bpf/process_records.h"
#include "bpf/shared_cgroup.h"

#define CGROUP_DEPTH_MAX 32
#define THREADS_MAX (1 << 16)
#define UNIFIED_HIERARCHY 0

ARRAY_MAP(own_target, BPF_MAP_TYPE_ARRAY, 0, struct target_cgroup, 1);

static __always_inline struct target_cgroup *target_get(void)
{
	__u32 first = 0;

	return bpf_map_lookup_elem(&own_target, &first);
}

static __always_inline struct cgroup *parent_of(const struct cgroup *cgroup)
{
	return BPF_CORE_READ(cgroup, self.parent, cgroup);
}

static __always_inline bool is_within(const struct target_cgroup *target, const struct task_struct *task)
{
	const struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);

	for (int level = 0; level < CGROUP_DEPTH_MAX && cgroup; level++) {
		if (BPF_CORE_READ(cgroup, kn, id) == target->id)
			return true;
		cgroup = parent_of(cgroup);
	}
	return false;
}

struct thread_loop {
	const struct list_head *head;
	const struct list_head *node;
	bool joins;
};

static long settle_thread(__u32 index __attribute__((unused)), struct thread_loop *loop)
{
	const struct settings *current = settings_get();
	const struct list_head *node = loop->node;

	node = BPF_CORE_READ(node, next);
	loop->node = node;
	if (!current || !node || node == loop->head)
		return 1;

	struct task_struct *thread = NULL;

	thread = (struct task_struct *)((char *)node - bpf_core_field_offset(thread->thread_node));

	__u32 id = BPF_CORE_READ(thread, pid);

	if (loop->joins)
		remember_thread(current, thread, true);
	else
		bpf_map_delete_elem(&known_threads, &id);
	return 0;
}

/* A process is where its main thread is. */
static __always_inline void settle_process(struct task_struct *task)
{
	struct settings *current = settings_get();
	const struct target_cgroup *target = target_get();

	if (!current || !target || BPF_CORE_READ(task, pid) != BPF_CORE_READ(task, tgid))
		return;

	__u32 pid = task_pid(current, task);
	struct process process = {.state = PROCESS_FOLLOWED, .anchor = pid};
	struct signal_struct *signal = BPF_CORE_READ(task, signal);
	struct thread_loop loop = {.joins = is_within(target, task)};

	if (!pid || pid == current->self_pid || BPF_CORE_READ(task, flags) & PF_KTHREAD ||
	    loop.joins == (bpf_map_lookup_elem(&processes, &pid) != NULL))
		return;
	if (!loop.joins) {
		bpf_map_delete_elem(&processes, &pid);
		current->has_unfollowed_child = true;
		report(RECORD_LEAVE, pid, 0);
	} else if (bpf_map_update_elem(&processes, &pid, &process, BPF_ANY) || !report(RECORD_JOIN, pid, 0)) {
		count_loss(LOSS_CHILDREN);
	}
	loop.head = loop.node = (const void *)((char *)signal + bpf_core_field_offset(signal->thread_head));
	if (current->knows_threads)
		bpf_loop(THREADS_MAX, settle_thread, &loop, 0);
}

SEC("raw_tp/cgroup_attach_task")
int on_move(struct bpf_raw_tracepoint_args *context)
{
	settle_process((struct task_struct *)context->args[2]);
	return 0;
}

/* A child can be started in another cgroup than its parent's. This runs after lifecycle's on_fork(). */
SEC("raw_tp/sched_process_fork")
int on_start(struct bpf_raw_tracepoint_args *context)
{
	settle_process((struct task_struct *)context->args[1]);
	return 0;
}

SEC("raw_tp/cgroup_mkdir")
int on_new_cgroup(struct bpf_raw_tracepoint_args *context)
{
	const struct cgroup *cgroup = (const struct cgroup *)context->args[0];
	const struct cgroup *parent = parent_of(cgroup);
	struct target_cgroup *target = target_get();
	__u64 name[CGROUP_NAME_BYTES / sizeof(__u64)] = {};

	if (!target || BPF_CORE_READ(cgroup, root, hierarchy_id) != UNIFIED_HIERARCHY ||
	    BPF_CORE_READ(parent, kn, id) != target->parent_id ||
	    bpf_probe_read_kernel_str(name, sizeof(name), BPF_CORE_READ(cgroup, kn, name)) < 0)
		return 0;
	for (__u32 i = 0; i < sizeof(name) / sizeof(*name); i++)
		if (name[i] != ((const __u64 *)target->name)[i])
			return 0;
	target->id = BPF_CORE_READ(cgroup, kn, id);
	return 0;
}
