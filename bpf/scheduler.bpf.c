// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Serves every measure that needs to know when threads leave the CPU, are woken, and run again. */
#include "bpf/scheduler_clocks.h"
#include "bpf/scheduler_journals.h"
#include "bpf/scheduler_wakers.h"

/* Interrupts are off during a switch, and while another thread is being woken. */
ARRAY_MAP(own_unwinders, BPF_MAP_TYPE_PERCPU_ARRAY, 0, struct unwinder, 1);

#define WANTS_WAKERS (SCHEDULER_WAKERS | SCHEDULER_JOURNALS)

SEC("tp_btf/sched_switch")
int on_switch(__u64 *context)
{
	const struct settings *current = settings_get();
	bool is_preempted = context[0];
	struct task_struct *previous = (struct task_struct *)context[1];
	struct task_struct *next = (struct task_struct *)context[2];
	__u32 state = context[3];
	__u32 first = 0;
	struct task_switch change = {context, current, bpf_map_lookup_elem(&own_unwinders, &first)};

	if (!current || !current->tracing || !change.unwinder)
		return 0;
	change.unwinder->stack.id = 0;
	if (current->scheduler_uses & SCHEDULER_WAITS && current->waits_from_ns) {
		wait_end(current, next, false);
		wait_end(current, previous, true);
		if (!is_preempted && is_waiting(previous, state))
			wait_begin(&change);
	}

	bool blocks = !is_preempted && previous->__state;

	if (current->scheduler_uses & SCHEDULER_CLOCKS) {
		clock_regain_cpu(clock_of(next, 0));
		clock_leave_cpu(&change, clock_of(previous, 0), blocks);
	}
	if (current->scheduler_uses & WANTS_WAKERS && state & TASK_DEAD) {
		forget_waker(previous->pid);
		journal_forget(previous->pid);
	}
	if (current->scheduler_uses & SCHEDULER_JOURNALS) {
		journal_regain_cpu(current, next, previous);
		journal_leave_cpu(&change, previous, next, blocks);
	}
	return 0;
}

/* Fires in the waker. */
SEC("tp_btf/sched_waking")
int on_waking(__u64 *context)
{
	const struct settings *current = settings_get();
	struct task_struct *task = (struct task_struct *)context[0];
	__u32 first = 0;
	struct unwinder *unwinder = bpf_map_lookup_elem(&own_unwinders, &first);

	if (!current || !current->tracing || !unwinder || (__u32)task->pid == (__u32)bpf_get_current_pid_tgid())
		return 0;

	bool is_for_waits = has_traced_wait(current, task);

	if (!is_for_waits &&
	    !(current->scheduler_uses & SCHEDULER_JOURNALS && journal_of(current, task, task->pid)))
		return 0;

	__u64 began_ns = cost_begin(current);

	note_waker(context, current, unwinder, task);
	cost_end(began_ns, COST_OF_PROFILE, is_for_waits ? OWNER_WAKERS : OWNER_JOURNALS);
	return 0;
}

/* Fires once the thread is on a queue, which may be on another CPU and a little later. */
SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *context)
{
	const struct settings *current = settings_get();
	struct task_struct *task = (struct task_struct *)context[0];

	if (!current)
		return 0;
	if (current->scheduler_uses & SCHEDULER_CLOCKS)
		clock_wake(clock_of(task, 0));
	if (current->scheduler_uses & SCHEDULER_JOURNALS)
		journal_wake(current, task);
	/* It never got to sleep, so this waker has ended no wait. */
	if (current->scheduler_uses & WANTS_WAKERS && is_on_cpu(task))
		forget_waker(task->pid);
	return 0;
}

SEC("raw_tp/sys_enter")
int on_syscall_entry(struct bpf_raw_tracepoint_args *context)
{
	journal_enter_syscall(context->args[1]);
	return 0;
}

SEC("raw_tp/sys_exit")
int on_syscall_exit(struct bpf_raw_tracepoint_args *context)
{
	journal_leave_syscall((__s64)context->args[1]);
	return 0;
}
