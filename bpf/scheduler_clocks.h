// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps the clocks of the threads that have been in a timed function, and takes the stacks where they block.
 */
#pragma once

#include "bpf/scheduler_switch.h"
#include "bpf/thread_clock.h"

struct wait_loop {
	struct task_switch change;
	struct thread_clock *clock;
	__u32 pid;
};

struct frame_search {
	struct unwinder *unwinder;
};

static long find_frame(__u32 index, struct frame_search *search)
{
	struct unwinder *unwinder = search->unwinder;
	__u64 place = index;

	PIN(place);
	if (place >= FRAMES_MAX || (unwinder->stack.frames[place] & ~FRAME_BY_POINTER) != unwinder->lookup.frame)
		return 0;
	unwinder->lookup.result = true;
	return 1;
}

/* False only if the stack proves that the visit was unwound. */
__noinline int stack_may_hold(struct unwinder *unwinder, __u64 frame, __u64 return_address)
{
	struct frame_search search = {.unwinder = unwinder};

	if (!unwinder || unwinder->start.registers[REGISTER_SP] > frame)
		return false;
	if (!return_address || unwinder->stack.end != END_COMPLETE ||
	    lookup_address(&unwinder->lookup, return_address - 1) != LOOKUP_FOUND)
		return true;
	unwinder->lookup.result = false;
	bpf_loop(unwinder->stack.depth, find_frame, &search, 0);
	return unwinder->lookup.result != 0;
}

/* A recursive function has one share. */
__noinline int has_share(const struct thread_clock *clock, __u32 level)
{
	for (int i = 0; clock && i < WATCHES; i++)
		if (clock->watches[i].stack && clock->watches[i].level == level)
			return true;
	return false;
}

static long share_wait(__u32 index, struct wait_loop *loop)
{
	struct watch *watch = &loop->clock->watches[index % WATCHES];
	struct call_key key = {.frame = watch->frame, .pid = loop->pid, .kind = OPEN_VISIT, .link = watch->level};

	if (!watch->level || has_share(loop->clock, watch->level) || !call_find(&key))
		return 0;

	__u64 stack = switch_stack(&loop->change, loop->pid, false, watch->holder != 0);

	if (!stack)
		count_loss(LOSS_STACKS);
	else if (stack_may_hold(loop->change.unwinder, watch->frame, watch->return_address))
		watch->stack = stack;
	return !stack;
}

/* These three take NULL for a thread that has no clock. */
static __always_inline void clock_leave_cpu(const struct task_switch *change, struct thread_clock *clock,
                                            bool blocks)
{
	if (!clock)
		return;
	clock_catch_up(clock);
	clock->departure = departure_of(bpf_get_current_task_btf());
	clock->woken_ns = blocks ? 0 : clock->departure.left_ns;
	if (!blocks || is_left_out(change->current, 0))
		return;

	struct wait_loop loop = {*change, clock, current_pid(change->current)};

	bpf_loop(WATCHES, share_wait, &loop, 0);
}

static __always_inline void clock_wake(struct thread_clock *clock)
{
	if (clock && clock->departure.left_ns && !clock->woken_ns)
		clock->woken_ns = bpf_ktime_get_ns();
}

static __always_inline void clock_regain_cpu(struct thread_clock *clock)
{
	if (clock && clock->departure.left_ns)
		clock_end_absence(clock, clock->departure.left_ns, clock->woken_ns, bpf_ktime_get_ns());
}
