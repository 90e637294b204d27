// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Serves every measure that needs to know when threads leave the CPU, are woken, and run again. */
#include "bpf/scheduler_clocks.h"
#include "bpf/scheduler_waits.h"

/* Interrupts are off during a switch. */
ARRAY_MAP(own_unwinders, BPF_MAP_TYPE_PERCPU_ARRAY, 0, struct unwinder, 1);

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
		wait_end(current, next->pid);
		if (!is_preempted && is_waiting(previous, state))
			wait_begin(&change);
	}
	if (current->scheduler_uses & SCHEDULER_CLOCKS) {
		clock_regain_cpu(clock_of(next, 0));
		clock_leave_cpu(&change, clock_of(previous, 0), !is_preempted && previous->__state);
	}
	return 0;
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *context)
{
	clock_wake(clock_of((struct task_struct *)context[0], 0));
	return 0;
}
