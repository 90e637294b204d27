// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Times each wait of the target's threads, from leaving the CPU until running again, by the stack that waits.
 */
#pragma once

#include "bpf/cost.h"
#include "bpf/journal.h"
#include "bpf/scheduler_switch.h"
#include "bpf/shared_profiles.h"
#include "bpf/stack_of_task.h"
#include "bpf/thread_state.h"

/* Not task storage, which may have to wake a thread for memory while the scheduler holds its lock. */
HASH_MAP(waits, __u32, struct wait, WAITS_MAX);

/* For a task that gets the CPU or, if that switch `was_withheld`, for the current one as it leaves again. */
static __always_inline void wait_end(const struct settings *current, struct task_struct *task,
                                     bool was_withheld)
{
	__u32 thread = task->pid;
	const struct wait *found = bpf_map_lookup_elem(&waits, &thread);

	if (!found)
		return;

	struct wait wait = *found;
	__u64 since_ns =
		wait.since.left_ns > current->waits_from_ns ? wait.since.left_ns : current->waits_from_ns;
	__u64 until_ns = was_withheld ? infer_regained_ns(&wait.since) : bpf_ktime_get_ns();
	__u64 waker =
		current->scheduler_uses & SCHEDULER_WAKERS ? waker_of(thread, &wait.since).stack ?: WAKER_UNKNOWN : 0;

	/* Whoever deletes a wait accounts for it. */
	if (bpf_map_delete_elem(&waits, &thread) == 0 && until_ns >= since_ns &&
	    !stack_count_sent(wait.stack, OWNER_OFFCPU, waker, until_ns - since_ns))
		count_loss(LOSS_SAMPLES);
}

static __always_inline void wait_begin(const struct task_switch *change)
{
	const struct settings *current = change->current;
	__u32 pid = current_pid(current);

	if (!is_traced(current, pid, PROCESS_FOLLOWED) || is_left_out(current, 0))
		return;

	__u64 began_ns = cost_begin(current);
	__u32 thread = bpf_get_current_pid_tgid();
	struct wait wait = {.since = departure_of(bpf_get_current_task_btf())};

	wait.stack = switch_stack(change, pid, true, false);
	if (!wait.stack || bpf_map_update_elem(&waits, &thread, &wait, BPF_ANY))
		count_loss(LOSS_SAMPLES);
	cost_end(began_ns, COST_OF_PROFILE, OWNER_OFFCPU);
}

/* The engine runs one iteration at a time. */
ARRAY_MAP(own_visitor, BPF_MAP_TYPE_ARRAY, 0, struct unwinder, 1);

/* Odd while the task is blocked, and different after each switch. */
static __always_inline __u64 blocked_mark(struct task_struct *task)
{
	return count_switches(task) * 2 + is_waiting(task, BPF_CORE_READ(task, __state));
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

	if (!is_traced(current, pid, PROCESS_FOLLOWED) || mark % 2 == 0 || bpf_map_lookup_elem(&waits, &thread) ||
	    (current->focus.since_ns && !task_is_in_focus(current, task)))
		return 0;
	stack_begin(unwinder, pid);
	read_task_name(&unwinder->stack.thread, task);
	stack_start_of_task(unwinder, current, task);
	if (!stack_send_of_task(unwinder, task)) {
		count_loss(LOSS_SAMPLES);
		return 0;
	}

	struct wait wait = {departure_of(task), unwinder->stack.id};

	wait.since.left_ns = current->waits_from_ns;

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
