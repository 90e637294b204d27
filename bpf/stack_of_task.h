// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Hands the engine the stack of a thread that is blocked, from a program that may sleep. */
#pragma once

#include "bpf/stack.h"

KERNEL_TYPES_BEGIN

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

KERNEL_TYPES_END

/* Piece by piece, since one that is not mapped would fail them all. */
static __always_inline void copy_from_task(struct copy_record *copy, struct task_struct *task)
{
	__u64 sp = copy->start.registers[REGISTER_SP];
	__u64 base = sp - sp % COPY_PIECE;
	__u64 length = stack_extent(task, base);

	copy->base = base;
	copy->length = 0;
	copy->unread_pieces = 0;
	FOR_BELOW (piece, (length + COPY_PIECE - 1) / COPY_PIECE, COPY_BYTES_MAX / COPY_PIECE) {
		__u64 offset = (__u64)piece * COPY_PIECE;
		__u64 failure =
			bpf_copy_from_user_task(copy->bytes + offset, COPY_PIECE, (const void *)(base + offset), task, 0);

		copy->unread_pieces |= failure >> 63 << piece;
		copy->length = offset + COPY_PIECE;
	}
}

static __always_inline bool send_copy_of_task(struct unwinder *unwinder, struct task_struct *task)
{
	struct copy_record *copy = bpf_ringbuf_reserve(&records, sizeof(*copy) + COPY_BYTES_MAX, 0);

	if (!copy)
		return false;
	describe_copy(copy, unwinder, task);
	copy_from_task(copy, task);
	bpf_ringbuf_submit(copy, 0);
	return true;
}

/* After stack_begin(). Gives the stack an id with STACK_ID_COPIED. It takes the kernel's frames and the
 * registers. */
static __always_inline void stack_start_of_task(struct unwinder *unwinder, const struct settings *current,
                                                struct task_struct *task)
{
	struct stack_record *stack = &unwinder->stack;
	long bytes = bpf_get_task_stack(task, stack->frames, KERNEL_FRAMES_MAX * sizeof(__u64), 0);
	bool is_native = take_user_registers(unwinder, task);

	stack->depth = bytes > 0 ? bytes / sizeof(__u64) : 0;
	stack->end = is_native ? END_NEEDS_ENGINE : END_FOREIGN;
	stack->id = mix(bpf_ktime_get_ns(), task->pid) | STACK_ID_COPIED;
	stack->by_process = current->system_wide * GROUPED_ON_MACHINE | current->by_process * GROUPED_ON_REQUEST;
	BPF_CORE_READ_STR_INTO(&stack->comm, task, group_leader, comm);
	leave_probe_page(&unwinder->start, task);
	unwinder->start.caller_use = CALLER_UNKNOWN;
	unwinder->trampoline = pending_trampoline(task);
	lookup_begin(&unwinder->lookup, current, task);
	if (current->has_interpreters && is_native && find_python_frame(unwinder, task, true)) {
		__u64 id = stack->id;

		add_python_frames(unwinder, task, true);
		stack->id = id;
	}
}

/* After stack_start_of_task(). False if it is lost. */
static __always_inline bool stack_send_of_task(struct unwinder *unwinder, struct task_struct *task)
{
	return bpf_ringbuf_output(&records, &unwinder->stack, sizeof(unwinder->stack), 0) == 0 &&
	       (unwinder->stack.end == END_FOREIGN || send_copy_of_task(unwinder, task));
}
