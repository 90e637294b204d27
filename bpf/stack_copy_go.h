// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A Go thread's frames lie on two stacks: its goroutine's, and its own, where C runs. This finds the other
 * one without any unwind rules, and copies it too. A wrong guess only leaves a path incomplete.
 */
#pragma once

#include "bpf/stack_copy.h"

/* Go's runtime allows no larger stack by default. */
#define GOROUTINE_STACK_BYTES_MAX (1ULL << 30)
#define GOROUTINE_STACK_BYTES_MIN 2048
#define GO_SIGNAL_STACK_BYTES (32 << 10)

struct task_struct___signal_stack {
	unsigned long sas_ss_size;
} KERNEL_TYPE;

/* Go gives every thread a stack for signals, so its size spares other programs the search. */
static __always_inline bool may_run_go(struct task_struct *task)
{
	return BPF_CORE_READ((struct task_struct___signal_stack *)task, sas_ss_size) == GO_SIGNAL_STACK_BYTES;
}

static __always_inline bool read_goroutine(struct goroutine *goroutine, __u64 address)
{
	return bpf_probe_read_user(goroutine, sizeof(*goroutine), (const void *)address) == 0 &&
	       goroutine->stack_high - goroutine->stack_low >= GOROUTINE_STACK_BYTES_MIN &&
	       goroutine->stack_high - goroutine->stack_low <= GOROUTINE_STACK_BYTES_MAX;
}

/* Whether these are the two words that Go leaves on the thread's stack when it calls C. */
__noinline int is_way_back(struct unwinder *unwinder, __u64 address, __u64 depth)
{
	if (!unwinder || !depth || depth >= GOROUTINE_STACK_BYTES_MAX || address < PAGE_BYTES ||
	    (address | depth) % sizeof(__u64) || !read_goroutine(&unwinder->search.record, address) ||
	    unwinder->search.record.saved_sp != unwinder->search.record.stack_high - depth)
		return false;
	unwinder->search.goroutine = address;
	unwinder->search.other_stack = unwinder->search.record.saved_sp;
	unwinder->search.other_length = depth;
	return true;
}

static long search_way_back(__u32 index, struct walk_loop *loop)
{
	struct unwinder *unwinder = loop->unwinder;
	__u64 before = unwinder->search.word, word;

	if (!read_stack(unwinder, unwinder->start.registers[REGISTER_SP] + (__u64)index * sizeof(word), &word))
		return 1;
	unwinder->search.word = word;
	return is_way_back(unwinder, word, before) || opaque(is_way_back(unwinder, before, word));
}

/* Where C has called Go, or Go its own runtime, a saved frame pointer leads to the other stack. */
static long follow_frame_pointer(__u32 index __attribute__((unused)), struct walk_loop *loop)
{
	struct unwinder *unwinder = loop->unwinder;
	struct stack_search *search = &unwinder->search;

	if (search->word >= search->start && search->word < search->end)
		return !read_stack(unwinder, search->word, &search->word);
	search->other_stack = search->word;
	return 1;
}

/* `length` is that of the stack's own copy. */
__noinline int send_other_go_stack(struct unwinder *unwinder, __u64 length)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	struct walk_loop loop = {.unwinder = unwinder};

	if (!unwinder || !may_run_go(task))
		return 0;

	struct stack_search *search = &unwinder->search;
	const struct goroutine *running = &search->record;
	__u64 sp = unwinder->start.registers[REGISTER_SP],
		  address = unwinder->start.registers[REGISTER_GOROUTINE];
	bool is_go =
		read_goroutine(&search->record, address) && sp >= running->stack_low && sp < running->stack_high;

	search->start = running->stack_low;
	search->end = running->stack_high;
	search->word = search->other_stack = search->other_length = 0;
	if (is_go)
		bpf_probe_read_user(&search->word, sizeof(search->word), (const void *)running->thread);
	if (!is_go || search->word == address)
		bpf_loop((length < COPY_BYTES_MAX ? length : COPY_BYTES_MAX) / sizeof(__u64), search_way_back, &loop,
		         0);
	if (is_go && !search->other_stack) {
		search->word = unwinder->start.registers[REGISTER_FP];
		search->goroutine = address;
		bpf_loop(USER_FRAMES_MAX, follow_frame_pointer, &loop, 0);
	}
	if (!search->other_stack)
		return 0;

	__u64 base = search->other_stack - RED_ZONE;

	send_memory(unwinder, RECORD_SIDE_COPY, search->goroutine, sizeof(struct goroutine));
	send_memory(unwinder, RECORD_SIDE_COPY, base,
	            search->other_length ? search->other_length + RED_ZONE : stack_extent(task, base));
	return 0;
}
