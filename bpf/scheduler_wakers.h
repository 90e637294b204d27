// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Notes who wakes a thread, and on which stack, for the end of its wait to pick up. */
#pragma once

#include "bpf/interrupts.h"
#include "bpf/scheduler_waits.h"

#define FUTEX_COMMAND 0x7f
/* FUTEX_WAIT, FUTEX_LOCK_PI, FUTEX_WAIT_BITSET, FUTEX_WAIT_REQUEUE_PI and FUTEX_LOCK_PI2. */
#define FUTEX_COMMANDS_THAT_WAIT (1 << 0 | 1 << 6 | 1 << 9 | 1 << 11 | 1 << 13)

/* The address that a task waits on; 0 if its wait is for something else. */
static __always_inline __u64 futex_of(struct task_struct *task)
{
	const struct machine_registers *saved = (const void *)bpf_task_pt_regs(task);
	__u64 address = 0, command = 0;

	if (task->flags & PF_KTHREAD || pending_syscall(saved, &address, &command) != SYSCALL_FUTEX)
		return 0;
	command &= FUTEX_COMMAND;
	return command < 32 && FUTEX_COMMANDS_THAT_WAIT >> command & 1 ? address : 0;
}

/* A thread can be woken on its way to sleep, before its wait has begun. */
static __always_inline bool has_traced_wait(const struct settings *current, struct task_struct *task)
{
	__u32 thread = task->pid;

	return current->scheduler_uses & SCHEDULER_WAKERS &&
	       (bpf_map_lookup_elem(&waits, &thread) ||
	        (is_on_cpu(task) && is_traced(current, task_pid(current, task), PROCESS_FOLLOWED)));
}

/* The id of the waker's stack; 0 if there was no room. Only the target's own threads have a user part. */
static __always_inline __u64 take_waker_stack(void *context, const struct settings *current,
                                              struct unwinder *unwinder, struct task_struct *woken, __u32 pid)
{
	struct stack_record *stack = &unwinder->stack;
	struct wake_up *wake_up = &stack->wake_up;
	__u32 serving = is_in_interrupt(current);
	/* A thread that sends a packet to this machine delivers it too, as a soft interrupt. */
	bool may_be_thread = !(serving & ~SERVING_SOFT_INTERRUPT);

	stack_begin(unwinder, pid);
	unwinder->is_lasting = true;
	wake_up->futex = futex_of(woken);
	wake_up->futex_pid = wake_up->futex ? task_pid(current, woken) : 0;
	wake_up->is_interrupt = serving != 0;
	if (may_be_thread)
		read_task_name(&stack->thread, (struct task_struct *)bpf_get_current_task());
	stack->id = mix(mix(OWNER_WAKERS + wake_up->is_interrupt, wake_up->futex), wake_up->futex_pid) ^
	            name_bits(&stack->thread);
	stack_add_kernel_frames(unwinder, context, 0);
	if (may_be_thread && is_traced(current, pid, PROCESS_FOLLOWED))
		stack_start_in_task(unwinder);
	else if (may_be_thread && !(bpf_get_current_task_btf()->flags & PF_KTHREAD))
		stack->end = END_OTHER_PROCESS;
	return stack_finish(unwinder) && stack_send_once(unwinder) ? stack->id : 0;
}

static __always_inline void note_waker(void *context, const struct settings *current,
                                       struct unwinder *unwinder, struct task_struct *woken)
{
	__u32 thread = woken->pid;
	struct waking waking = {
		{0, current_pid(current), current_tid(current)}, count_sleeps(woken), is_on_cpu(woken)};

	waking.waker.stack = take_waker_stack(context, current, unwinder, woken, waking.waker.pid);
	if (!waking.waker.stack || bpf_map_update_elem(&wakings, &thread, &waking, BPF_ANY))
		count_loss(LOSS_STACKS);
}

static __always_inline void forget_waker(__u32 thread)
{
	bpf_map_delete_elem(&wakings, &thread);
}
