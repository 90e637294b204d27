// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One switch of tasks, with the stack of the task that leaves. The measures that want that stack share it. */
#pragma once

#include "bpf/focus.h"
#include "bpf/stack.h"

struct task_switch {
	void *context;
	const struct settings *current;
	struct unwinder *unwinder; /* its stack's id is 0 until somebody has asked for it */
};

/*
 * The id of the leaving task's stack, which the engine has been told of. 0 if there was no room. A stack that
 * is `labelled` has its thread's name and, on the whole machine, its process. One that `lasts` may never be
 * asked for.
 */
static __always_inline __u64 switch_stack(const struct task_switch *change, __u32 pid, bool labelled,
                                          bool lasts)
{
	struct unwinder *unwinder = change->unwinder;
	struct stack_record *stack = &unwinder->stack;

	/* The engine knows a copy only by the id that it was sent under. */
	if (!labelled && stack->id && stack->end != END_NEEDS_ENGINE &&
	    !(stack->by_process & GROUPED_ON_MACHINE)) {
		stack->id ^= name_bits(&stack->thread);
		stack->thread.words[0] = 0;
	} else {
		stack_begin(unwinder, pid);
		unwinder->is_lasting = lasts;
		if (labelled) {
			stack->by_process = change->current->system_wide * GROUPED_ON_MACHINE;
			read_task_name(&stack->thread, (struct task_struct *)bpf_get_current_task());
		}
		stack_add_kernel_frames(unwinder, change->context, 0);
		stack_start_in_task(unwinder);
		if (!stack_finish(unwinder))
			return stack->id = 0;
		if (stack->end != END_NEEDS_ENGINE)
			stack->id ^= name_bits(&stack->thread);
	}
	if (!stack_send_once(unwinder))
		stack->id = 0;
	return stack->id;
}
