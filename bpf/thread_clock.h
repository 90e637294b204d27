// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A thread's time off the CPU, for the threads that a handler has asked for. The scheduler program keeps it,
 * and the handler ends a stretch whose last switch was not seen.
 */
#pragma once

#include "bpf/inside_held.h"
#include "bpf/tally.h"
#include "bpf/thread_state.h"

#define WATCHES 16

/* A visit that is open on a thread, and so has a share in its waits. */
struct watch {
	__u64 frame;
	__u64 return_address;
	__u64 stack;  /* of the present wait; 0 if it has no share in it */
	__u64 holder; /* as the visit's */
	__u32 pid;
	__u32 level; /* 0 in a free slot */
};

struct thread_clock {
	__u64 waiting_ns;
	__u64 blocked_ns;
	struct departure departure; /* its left_ns is 0 while the thread is on a CPU */
	__u64 woken_ns;
	struct watch watches[WATCHES];
};

TASK_MAP(thread_clocks, struct thread_clock);

static __always_inline struct thread_clock *clock_of(struct task_struct *task, __u64 flags)
{
	return bpf_task_storage_get(&thread_clocks, task, NULL, flags);
}

__noinline int hold_wait(const struct watch *watch, __u64 blocked_ns)
{
	if (!watch)
		return false;

	struct holder holder = {.visit = watch->holder, .pid = watch->pid};
	struct held_time *held = held_time_for(&holder, watch->level, CALL_BLOCKED, watch->stack);

	if (held) {
		held->spent.ended++;
		held->spent.sum_ns += blocked_ns;
	}
	return held != NULL;
}

struct credit_loop {
	struct thread_clock *clock;
	__u64 blocked_ns;
	bool counts;
};

static long credit_wait(__u32 index, struct credit_loop *loop)
{
	struct watch *watch = &loop->clock->watches[index % WATCHES];

	if (watch->stack && loop->counts &&
	    !(watch->holder ? hold_wait(watch, loop->blocked_ns)
	                    : stack_count_sent(watch->stack, OWNER_INSIDE + watch->level, 0, loop->blocked_ns)))
		count_loss(LOSS_STACKS);
	watch->stack = 0;
	return 0;
}

/*
 * Adds the stretch off the CPU that began at `left_ns` to the clock, and its blocked part to the visits that
 * share it. One from before the clocks were last switched on is dropped, since its end was not watched for.
 *
 * A handler that calls this can be preempted, and the scheduler program then comes here too. So only the one
 * that clears left_ns goes on, and a preemption, which has no blocked part, leaves the visits' stacks alone.
 */
static __always_inline void clock_end_absence(struct thread_clock *clock, __u64 left_ns, __u64 woken_ns,
                                              __u64 regained_ns)
{
	const struct settings *current = settings_get();
	bool was_preempted = clock->woken_ns == left_ns;

	if (!current || __sync_val_compare_and_swap(&clock->departure.left_ns, left_ns, 0) != left_ns)
		return;
	if (woken_ns < left_ns || woken_ns > regained_ns)
		woken_ns = regained_ns;

	struct credit_loop loop = {clock, woken_ns - left_ns, left_ns >= current->clocks_from_ns};

	if (loop.counts) {
		__sync_fetch_and_add(&clock->blocked_ns, loop.blocked_ns);
		__sync_fetch_and_add(&clock->waiting_ns, regained_ns - woken_ns);
	}
	if (!was_preempted)
		bpf_loop(WATCHES, credit_wait, &loop, 0);
}

/* Ends the current thread's stretch off the CPU, if the kernel withheld the switch that would have. */
__noinline int clock_catch_up(struct thread_clock *clock)
{
	if (!clock || !clock->departure.left_ns)
		return 0;

	struct departure departure = clock->departure;
	__u64 regained_ns = infer_regained_ns(&departure);

	if (departure.left_ns)
		clock_end_absence(clock, departure.left_ns,
		                  clock->woken_ns ?: infer_woken_ns(&departure, regained_ns), regained_ns);
	return 0;
}
