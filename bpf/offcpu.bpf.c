// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Times each wait of the target's threads, from leaving the CPU until running again, by the stack that waits.
 */
#include "bpf/cost.h"
#include "bpf/shared_profiles.h"
#include "bpf/stack_later.h"
#include "bpf/stack_of_task.h"

#define EEXIST 17
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct___switches {
	unsigned long nvcsw;
	unsigned long nivcsw;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

/* Not task storage, which may have to wake a thread for memory while the scheduler holds its lock. */
HASH_MAP(waits, __u32, struct wait, WAITS_MAX);
/* Interrupts are off during a switch. */
ARRAY_MAP(own_unwinders, BPF_MAP_TYPE_PERCPU_ARRAY, 0, struct unwinder, 1);

/* A kernel thread with nothing to do sleeps interruptibly, or without counting as load. */
static __always_inline bool is_waiting(const struct task_struct *task, __u32 state)
{
	if (!state || state & (TASK_DEAD | TASK_NOLOAD))
		return false;
	return state & TASK_UNINTERRUPTIBLE || !(BPF_CORE_READ(task, flags) & PF_KTHREAD);
}

static __always_inline void end_wait(const struct settings *current, __u32 thread)
{
	const struct wait *found = bpf_map_lookup_elem(&waits, &thread);

	if (!found)
		return;

	struct wait wait = *found;
	__u64 since_ns = wait.since_ns > current->waits_from_ns ? wait.since_ns : current->waits_from_ns;
	__u64 now_ns = bpf_ktime_get_ns();

	/* Whoever deletes a wait accounts for it. */
	if (bpf_map_delete_elem(&waits, &thread) == 0 && now_ns > since_ns &&
	    !stack_count(NULL, wait.stack, OWNER_OFFCPU, now_ns - since_ns))
		count_loss(LOSS_SAMPLES);
}

static __always_inline bool begin_wait(void *context, const struct settings *current, __u32 pid)
{
	__u32 first = 0;
	__u32 thread = bpf_get_current_pid_tgid();
	struct unwinder *unwinder = bpf_map_lookup_elem(&own_unwinders, &first);
	struct wait wait = {.since_ns = bpf_ktime_get_ns()};

	if (!unwinder)
		return false;
	stack_begin(unwinder, pid);
	unwinder->stack.by_process = current->system_wide;
	stack_add_kernel_frames(unwinder, context, 0);
	stack_start_in_task(unwinder);
	if (!stack_finish(unwinder) || !stack_send_once(unwinder))
		return false;
	wait.stack = unwinder->stack.id;
	return bpf_map_update_elem(&waits, &thread, &wait, BPF_ANY) == 0;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *context)
{
	const struct settings *current = settings_get();
	bool is_preempted = context[0];
	const struct task_struct *next = (const struct task_struct *)context[2];
	__u32 state = context[3];

	if (!current || !current->tracing || !current->waits_from_ns)
		return 0;
	end_wait(current, next->pid);
	if (is_preempted || !is_waiting((const struct task_struct *)context[1], state))
		return 0;

	__u32 pid = current_pid(current);

	if (!is_traced(current, pid, PROCESS_FOLLOWED))
		return 0;

	__u64 began_ns = cost_begin(current);

	if (!begin_wait(context, current, pid))
		count_loss(LOSS_SAMPLES);
	cost_end(began_ns, COST_OF_OFFCPU, 0);
	return 0;
}

/* The engine runs one iteration at a time. */
ARRAY_MAP(own_visitor, BPF_MAP_TYPE_ARRAY, 0, struct unwinder, 1);

/* Odd while the task is blocked, and different after each switch. */
static __always_inline __u64 blocked_mark(struct task_struct *task)
{
	const struct task_struct___switches *counts = (const void *)task;
	__u32 state = BPF_CORE_READ(task, __state);

	return (BPF_CORE_READ(counts, nvcsw) + BPF_CORE_READ(counts, nivcsw)) * 2 + is_waiting(task, state);
}

/* Begins a wait for a thread that was blocked before anything was measured, as in a deadlock. */
SEC("iter.s/task")
int on_thread(struct bpf_iter__task *context)
{
	const struct settings *current = settings_get();
	struct task_struct *task = context->task;
	__u32 first = 0;
	struct unwinder *unwinder = bpf_map_lookup_elem(&own_visitor, &first);

	if (!current || !task || !unwinder || !task->mm || task->flags & (PF_KTHREAD | PF_IO_WORKER))
		return 0;

	__u32 pid = task_pid(current, task);
	__u32 thread = task->pid;
	__u64 mark = blocked_mark(task);

	if (!is_traced(current, pid, PROCESS_FOLLOWED) || mark % 2 == 0 || bpf_map_lookup_elem(&waits, &thread))
		return 0;
	stack_begin(unwinder, pid);
	unwinder->stack.by_process = current->system_wide || current->by_process;
	if (!stack_send_of_task(unwinder, current, task)) {
		count_loss(LOSS_SAMPLES);
		return 0;
	}

	struct wait wait = {.since_ns = current->waits_from_ns, .stack = unwinder->stack.id};
	int failure = bpf_map_update_elem(&waits, &thread, &wait, BPF_NOEXIST);

	if (failure && failure != -EEXIST)
		count_loss(LOSS_SAMPLES);
	if (!failure && blocked_mark(task) != mark) {
		const struct wait *kept = bpf_map_lookup_elem(&waits, &thread);

		if (kept && kept->stack == wait.stack)
			bpf_map_delete_elem(&waits, &thread);
	}
	/* Ends the engine's read, so that it can empty the ring before the next copy. */
	bpf_seq_write(context->meta->seq, &first, 1);
	return 0;
}
