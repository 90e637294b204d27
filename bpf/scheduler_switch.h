// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One switch of tasks, with the stack of the task that leaves. The measures that want that stack share it. */
#pragma once

#include "bpf/stack.h"

struct task_switch {
	void *context;
	const struct settings *current;
	struct unwinder *unwinder; /* its stack's id is 0 until somebody has asked for it */
};

/* The id of the leaving task's stack, which the engine has been told of. 0 if there was no room. */
static __always_inline __u64 switch_stack(const struct task_switch *change, __u32 pid, bool by_process)
{
	struct unwinder *unwinder = change->unwinder;
	struct stack_record *stack = &unwinder->stack;

	/* A copy's id serves once. */
	if (stack->id && !(stack->id & STACK_ID_COPIED) &&
	    stack->by_process == (by_process | change->current->by_process))
		return stack->id;
	stack_begin(unwinder, pid);
	stack->by_process = by_process;
	stack_add_kernel_frames(unwinder, change->context, 0);
	stack_start_in_task(unwinder);
	if (!stack_finish(unwinder) || !stack_send_once(unwinder))
		stack->id = 0;
	return stack->id;
}
