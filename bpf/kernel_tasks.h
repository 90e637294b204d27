// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Knows the threads of the target and of probetop by the ids that tracepoints record, so that an event which
 * another task fires can be told to be about one of them.
 */
#pragma once

#include "bpf/known_threads.h"

struct bpf_iter__task {
	struct task_struct *task;
} KERNEL_TYPE;

/* A process leaves the table of processes before it has closed its files and been switched out. */
static __always_inline bool thread_is_traced(const struct settings *current,
                                             const struct known_thread *thread)
{
	struct task_struct *task = (struct task_struct *)thread->task;

	return is_traced(current, thread->pid, PROCESS_FOLLOWED) ||
	       (current->tracing && thread->is_target && BPF_CORE_READ(task, flags) & PF_EXITING);
}

__noinline int current_is_traced(const struct settings *current, __u32 pid)
{
	if (!current)
		return false;
	if (current->system_wide)
		return is_traced(current, pid, PROCESS_FOLLOWED);

	const struct known_thread *thread = thread_known_as((__u32)bpf_get_current_pid_tgid());

	return thread && thread_is_traced(current, thread);
}

SEC("iter/task")
int on_existing_task(struct bpf_iter__task *context)
{
	const struct settings *current = settings_get();
	struct task_struct *task = context->task;

	if (!current || !task)
		return 0;

	__u32 pid = task_pid(current, task);
	const struct process *process = bpf_map_lookup_elem(&processes, &pid);

	if (pid == current->self_pid || process)
		remember_thread(current, task, process && process->state != PROCESS_HELD);
	return 0;
}

/* probetop's own child is the command that it launches. */
SEC("raw_tp/sched_process_fork")
int on_new_task(struct bpf_raw_tracepoint_args *context)
{
	const struct settings *current = settings_get();
	struct task_struct *task = (struct task_struct *)context->args[1];
	const struct known_thread *parent = thread_known_as((__u32)bpf_get_current_pid_tgid());

	if (current && parent &&
	    (current->follow_children || parent->pid == current->self_pid ||
	     parent->pid == task_pid(current, task)))
		remember_thread(current, task, parent->is_target);
	return 0;
}

/* A thread that execs swaps ids with the main one, which then goes. */
SEC("raw_tp/sched_process_exec")
int on_task_exec(struct bpf_raw_tracepoint_args *context)
{
	const struct settings *current = settings_get();
	__u32 former_id = context->args[1];
	__u32 pid = current ? current_pid(current) : 0;

	if (current && bpf_map_delete_elem(&known_threads, &former_id) == 0 &&
	    bpf_map_lookup_elem(&processes, &pid))
		remember_thread(current, (struct task_struct *)context->args[0], true);
	return 0;
}

SEC("raw_tp/sched_process_free")
int on_task_gone(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (struct task_struct *)context->args[0];
	__u32 id = BPF_CORE_READ(task, pid);
	const struct known_thread *thread = thread_known_as(id);

	if (thread && thread->task == (__u64)task)
		bpf_map_delete_elem(&known_threads, &id);
	return 0;
}
