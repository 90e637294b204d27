// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Reports each of the target's threads, with the stacks of a few that are blocked. It runs in the engine's
 * own thread, and adds nothing to the target's switches.
 */
#include "bpf/stack_of_task.h"
#include "bpf/thread_state.h"

#define PF_EXITING 0x4

/* The engine runs one iteration at a time. */
ARRAY_MAP(own_visitor, BPF_MAP_TYPE_ARRAY, 0, struct unwinder, 1);
ARRAY_MAP(own_wanted, BPF_MAP_TYPE_ARRAY, 0, struct wanted_threads, 1);

static __always_inline bool is_wanted(__u32 tid)
{
	__u32 first = 0;
	const struct wanted_threads *wanted = bpf_map_lookup_elem(&own_wanted, &first);

	for (int i = 0; wanted && i < THREADS_SAMPLED_AT_ONCE; i++)
		if (wanted->tids[i] == tid)
			return true;
	return false;
}

static __always_inline bool has_run_since(const struct thread_record *record, const struct task_struct *task)
{
	return is_on_cpu(task) || count_switches(task) != record->switches;
}

static __always_inline void sample(struct thread_record *record, const struct settings *current,
                                   struct task_struct *task)
{
	__u32 first = 0;
	struct unwinder *unwinder = bpf_map_lookup_elem(&own_visitor, &first);

	if (!unwinder)
		return;
	stack_begin(unwinder, record->pid);
	unwinder->stack.thread = record->name;
	stack_start_of_task(unwinder, current, task);
	record->stack_part = has_run_since(record, task) ? STACK_PART_NONE : STACK_PART_KERNEL;
	if (!stack_send_of_task(unwinder, task))
		return;
	record->stack = unwinder->stack.id;
	if (!has_run_since(record, task))
		record->stack_part = STACK_PART_ALL;
}

SEC("iter.s/task")
int on_thread(struct bpf_iter__task *context)
{
	const struct settings *current = settings_get();
	struct task_struct *task = context->task;

	if (!current || !task || task->flags & PF_EXITING)
		return 0;

	__u32 pid = task_pid(current, task);
	const struct process *process = bpf_map_lookup_elem(&processes, &pid);
	struct thread_record record = {};

	/* The last look comes after tracing has stopped. */
	if (pid == current->self_pid || !(current->system_wide || (process && process->state != PROCESS_HELD)))
		return 0;
	describe_thread(&record, current, task, pid);
	record.has_user_stack = task->mm && !(task->flags & (PF_KTHREAD | PF_IO_WORKER));
	if (record.state == THREAD_BLOCKED && record.has_user_stack && is_wanted(record.tid))
		sample(&record, current, task);
	bpf_seq_write(context->meta->seq, &record, sizeof(record));
	return 0;
}
