// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps the set of traced processes in step with fork, exec and exit, and tells the engine. */
#include "bpf/maps.h"
#include "bpf/process_records.h"
#include "bpf/thread_state.h"

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (struct task_struct *)context->args[1];
	struct settings *current = settings_get();

	if (!current || BPF_CORE_READ(task, pid) != BPF_CORE_READ(task, tgid))
		return 0;

	__u32 parent = current_pid(current);
	__u32 child = task_pid(current, task);
	struct process process = {.state = PROCESS_FOLLOWED, .anchor = child};

	if (!bpf_map_lookup_elem(&processes, &parent))
		return 0;
	if (!current->follow_children) {
		current->has_unfollowed_child = true;
	} else if (bpf_map_update_elem(&processes, &child, &process, BPF_ANY) ||
	           !report(RECORD_FORK, child, parent)) {
		current->has_unfollowed_child = true;
		count_loss(LOSS_CHILDREN);
	}
	return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(struct bpf_raw_tracepoint_args *context)
{
	const struct settings *current = settings_get();

	if (!current)
		return 0;

	__u32 pid = current_pid(current);
	struct process *process = bpf_map_lookup_elem(&processes, &pid);

	if (!process)
		return 0;
	if (process->state == PROCESS_HELD)
		process->state = PROCESS_LINKED;
	report(RECORD_EXEC, pid, (__u32)context->args[1] != (__u32)bpf_get_current_pid_tgid());
	return 0;
}

/* The engine looks at threads only now and then, and would miss the end of each, and all of a brief one. */
static __always_inline void report_thread(const struct settings *current, struct task_struct *task, __u32 pid)
{
	struct thread_record record = {.type = RECORD_THREAD_EXIT};

	describe_thread(&record, current, task, pid);
	record.has_user_stack = !(BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_IO_WORKER));
	if (bpf_ringbuf_output(&records, &record, sizeof(record), 0))
		count_loss(LOSS_SAMPLES);
}

SEC("raw_tp/sched_process_exit")
int on_exit(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (struct task_struct *)context->args[0];
	const struct settings *current = settings_get();

	if (!current)
		return 0;

	__u32 pid = current_pid(current);
	const struct process *process = bpf_map_lookup_elem(&processes, &pid);

	if (current->watches_threads && pid && is_traced(current, pid, PROCESS_FOLLOWED))
		report_thread(current, task, pid);
	if (!process)
		return 0;

	struct signal_struct *signal = BPF_CORE_READ(task, signal);
	bool together = BPF_CORE_READ(signal, flags) & SIGNAL_GROUP_EXIT;

	if (BPF_CORE_READ(signal, live.counter) > 0) {
		if (!together && process->anchor == current_tid(current))
			report(RECORD_ANCHOR_EXIT, pid, process->anchor);
	} else if (bpf_map_delete_elem(&processes, &pid) == 0) {
		report(RECORD_EXIT, pid,
		       together ? BPF_CORE_READ(signal, group_exit_code) : BPF_CORE_READ(task, exit_code));
	}
	return 0;
}
