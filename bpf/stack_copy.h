// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Hands the engine a copy of a user stack that the kernel side cannot walk. */
#pragma once

#include "bpf/walk.h"

#define COPY_BYTES_MAX ((COPY_PIECES_MAX - 1) * COPY_PIECE)
#define RED_ZONE 128
#define STACK_BYTES_MAX (64 << 20)

/* How much of the stack to copy: to its top where that is known, otherwise to the first absent page. */
static __always_inline __u64 stack_extent(struct task_struct *task, __u64 base)
{
	__u64 to_main_top = BPF_CORE_READ(task, mm, start_stack) + sizeof(__u64) - base;
	__u64 to_thread_top = thread_pointer(task) - base;
	__u64 length = COPY_PIECE - base % COPY_PIECE;
	char byte;

	if (to_main_top < STACK_BYTES_MAX)
		return to_main_top;
	if (to_thread_top < STACK_BYTES_MAX)
		return to_thread_top;
	for (int piece = 1; piece < COPY_PIECES_MAX / 4; piece++, length += COPY_PIECE)
		if (bpf_probe_read_user(&byte, 1, (const void *)(base + length)))
			break;
	return length;
}

static __always_inline void list_swapped_returns(struct copy_record *copy, struct task_struct *task)
{
	struct return_instance *instance = BPF_CORE_READ(task, utask, return_instances);

	for (int i = 0; i < COPY_SWAPPED_MAX; i++) {
		copy->swapped[i].sp = BPF_CORE_READ(instance, stack) + RETURN_POPS;
		copy->swapped[i].address = BPF_CORE_READ(instance, orig_ret_vaddr);
		instance = BPF_CORE_READ(instance, next);
	}
}

/* One read does it unless a large frame has pages that were never touched. */
static __always_inline void copy_bytes(struct copy_record *copy, __u64 length, const __u64 capacity)
{
	PIN(length);
	if (length > capacity)
		length = capacity;
	copy->length = length;
	copy->unread_pieces = 0;
	if (bpf_probe_read_user(copy->bytes, length, (const void *)copy->base) == 0)
		return;

	__u64 skew = copy->base % COPY_PIECE;

	copy->base -= skew;
	copy->length = capacity / COPY_PIECE * COPY_PIECE;
	for (__u32 piece = 0; piece < capacity / COPY_PIECE; piece++) {
		const void *from = (const void *)(copy->base + (__u64)piece * COPY_PIECE);
		__u32 failed =
			(__u64)bpf_probe_read_user(copy->bytes + (__u64)piece * COPY_PIECE, COPY_PIECE, from) >> 63;

		copy->unread_pieces |= failed << piece;
	}
}

static __always_inline void describe_copy(struct copy_record *copy, const struct unwinder *unwinder,
                                          struct task_struct *task)
{
	copy->type = RECORD_STACK_COPY;
	copy->pid = unwinder->stack.pid;
	copy->id = unwinder->stack.id;
	copy->time_ns = bpf_ktime_get_ns();
	copy->space = unwinder->lookup.space;
	copy->program = program_of(task);
	bpf_probe_read_kernel(&copy->start, sizeof(copy->start), &unwinder->start);
	copy->trampoline = unwinder->trampoline;
	if (unwinder->trampoline)
		list_swapped_returns(copy, task);
}

static __always_inline bool send_copy_of_size(const struct unwinder *unwinder, __u32 type, __u64 base,
                                              __u64 length, const __u64 capacity)
{
	struct copy_record *copy = bpf_ringbuf_reserve(&records, sizeof(*copy) + capacity, 0);

	if (!copy)
		return false;
	describe_copy(copy, unwinder, (struct task_struct *)bpf_get_current_task());
	copy->type = type;
	copy->base = base;
	copy_bytes(copy, length, capacity);
	bpf_ringbuf_submit(copy, 0);
	return true;
}

/* A reservation's size must be a constant, hence the classes. */
__noinline int send_memory(struct unwinder *unwinder, __u32 type, __u64 base, __u64 length)
{
	/* Where a page is absent, the copy begins at a page's start. */
	__u64 room = length + base % COPY_PIECE;
	char byte;

	if (!unwinder)
		return false;
	if (length <= COPY_PIECE / 4 && bpf_probe_read_user(&byte, 1, (const void *)base) == 0)
		return send_copy_of_size(unwinder, type, base, length, COPY_PIECE / 4);
	if (room <= 2 * COPY_PIECE)
		return send_copy_of_size(unwinder, type, base, length, 2 * COPY_PIECE);
	if (room <= 4 * COPY_PIECE)
		return send_copy_of_size(unwinder, type, base, length, 4 * COPY_PIECE);
	if (room <= 8 * COPY_PIECE)
		return send_copy_of_size(unwinder, type, base, length, 8 * COPY_PIECE);
	return send_copy_of_size(unwinder, type, base, length, COPY_BYTES_MAX);
}
