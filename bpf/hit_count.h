// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A hit, and what it can do at once: test, count, take the stack and send an event. The including program
 * defines hit_start_stack().
 */
#pragma once

#include "bpf/calls.h"
#include "bpf/condition.h"
#include "bpf/focus.h"
#include "bpf/journal_calls.h"
#include "bpf/spans.h"
#include "bpf/stack.h"

/* The including program fills in the first four, and the registers and addresses in `values`. */
struct hit {
	__u32 pid;
	__u32 tid;
	struct call_key key;  /* all but `link` */
	__u64 return_address; /* stays the same while the call is open; 0 where nothing can leave it stale */
	__u64 returned_ns;
	__u32 links;   /* of the chain that is being closed */
	__u32 steps;   /* in closing it */
	__u64 ranking; /* the epoch and probe whose slowest calls were last looked at, and the least of them */
	__u64 too_fast_ns;
	__u64 weight;      /* for its stack: the histogram's value, if that is positive */
	bool is_bystander; /* if it ends no span, that is none of the target's business */
	struct values values;
	struct unwinder unwinder;
};

struct hit_loop {
	struct hit *hit;
	void *context;
};

/* Between stack_begin() and stack_finish(). At a return, hit->values.call is the call that returns. */
static __always_inline void hit_start_stack(void *context, struct hit *hit, bool at_return);

static __always_inline const struct plan *plan_of(union hook hook)
{
	__u32 id = hook.plan;

	return id ? bpf_map_lookup_elem(&plans, &id) : NULL;
}

static __always_inline long output_event(void *ring, struct hit *hit, __u64 flags)
{
	struct event_record *event = &hit->values.call.event;
	const struct plan *plan = plan_of(event->hook);
	__u64 size = __builtin_offsetof(struct event_record, values);

	if (plan)
		size = plan->strings ? sizeof(*event) + (__u64)plan->strings * STRING_SLOT
		                     : size + plan->values * sizeof(__u64);
	PIN(size);
	if (size > sizeof(*event) + sizeof(struct strings))
		return -E2BIG;
	return bpf_ringbuf_output(ring, event, size, flags);
}

/* The engine polls this ring: a wake-up would cost the traced program more than the event does. */
__noinline int send_event(struct hit *hit, __u32 kind)
{
	__u32 first = 0;
	void *ring = bpf_map_lookup_elem(&event_ring, &first);

	if (!hit)
		return 0;
	hit->values.call.event.type = RECORD_EVENT;
	hit->values.call.event.kind = kind;
	if (!ring || output_event(ring, hit, BPF_RB_NO_WAKEUP))
		count_loss(LOSS_EVENTS);
	return 0;
}

/* The hit that reaches the limit may be preempted halfway, and the engine must not read before it is done. */
static __always_inline void add_hits_under_way(struct settings *current, __s64 change)
{
	if (current && current->hit_limit)
		__sync_fetch_and_add(&current->hits_under_way, change);
}

/* False once the limit on hits has been reached. */
static __always_inline bool take_hit(struct settings *current, __u16 probe)
{
	return !current->hit_limit || probe >= OWNER_PROFILE ||
	       __sync_fetch_and_add(&current->hits_taken, 1) < current->hit_limit;
}

/* For a hook that has no plan. */
static __always_inline void count_hit(struct settings *current, __u16 probe, __u32 pid)
{
	if (probe < OWNER_PROFILE && is_left_out(current, 0))
		return;
	if (take_hit(current, probe) && !tally_count(probe, TALLY_HITS, current->by_process ? pid : 0))
		count_loss(LOSS_HITS);
}

/* A value that cannot be read, or that is too large for a signed sum, is counted apart. */
static __always_inline bool count_with_value(struct hit *hit, const struct plan *plan, __u32 pid)
{
	const struct event_record *event = &hit->values.call.event;
	__u32 index = plan->hist % PLAN_VALUES;
	__s64 number = event->values[index];
	bool has_value = !(event->failed >> index & 1) && can_be_summed(&plan->fetch[index], number);

	if ((pid || !has_value) && !hit_tally_count(&hit->values, TALLY_HITS, pid))
		return false;
	if (!has_value)
		return tally_count(event->hook.probe, TALLY_UNSUMMED, 0);
	hit->weight = number > 0 ? number : 0;
	return hit_tally_number(&hit->values, pid ? TALLY_VALUE : TALLY_HIT_WITH_VALUE, number);
}

/* Counts the hit if it has passed and this is the phase that counts. */
__noinline int hit_count(struct hit *hit, const struct plan *plan, __u32 phase, __u32 verdict)
{
	struct settings *current = settings_get();

	if (!hit || !current)
		return false;

	union hook hook = hit->values.call.event.hook;

	/* A call or a span belongs to the thread that began it. */
	if (!(phase & FETCH_AT_RETURN) && hook.probe < OWNER_PROFILE && is_left_out(current, hit->values.task))
		return false;
	if (verdict == VERDICT_UNREADABLE && !tally_count(hook.probe, TALLY_UNTESTED, 0))
		count_loss(LOSS_HITS);
	if (verdict != VERDICT_PASS && verdict != VERDICT_DOUBTFUL)
		return false;
	if (!(hook.flags & HOOK_COUNTS_AT_RETURN) != !(phase & FETCH_AT_RETURN))
		return true;
	if (!take_hit(current, hook.probe))
		return false;
	hit->weight = 0;
	hit->values.call.group = plan && plan->keys ? group_of(&hit->values, plan) : 0;

	__u32 pid = current->by_process ? hit->pid : 0;

	if (plan && hook.flags & HOOK_HIST ? !count_with_value(hit, plan, pid)
	                                   : !hit_tally_count(&hit->values, TALLY_HITS, pid))
		count_loss(LOSS_HITS);
	return true;
}

/* Runs one phase of the hook's plan. It is inlined, since Linux 6.1 allows only eight frames of 512 bytes in
 * all. */
static __always_inline bool hit_passes(struct hit *hit, __u32 phase)
{
	const struct plan *plan = plan_of(hit->values.call.event.hook);

	return hit_count(hit, plan, phase, plan ? values_evaluate(&hit->values, plan, phase) : VERDICT_PASS);
}

static __always_inline bool take_stack(void *context, struct hit *hit, bool at_return)
{
	stack_begin(&hit->unwinder, hit->pid);
	hit->unwinder.is_lasting = hit->values.call.event.hook.flags & HOOK_BEGINS;
	hit_start_stack(context, hit, at_return);
	return stack_finish(&hit->unwinder);
}

static __always_inline void count_stack(void *context, struct hit *hit, __u16 probe, bool at_return)
{
	if (!take_stack(context, hit, at_return) ||
	    !stack_count(&hit->unwinder, probe, hit->values.call.group, hit->weight))
		count_loss(LOSS_STACKS);
}

static __always_inline void stamp_event(struct hit *hit)
{
	struct event_record *event = &hit->values.call.event;

	event->cpu = bpf_get_smp_processor_id();
	read_comm(event->comm, hit->values.task);
}

static __always_inline void begin_event(struct hit *hit, union hook hook)
{
	struct event_record *event = &hit->values.call.event;

	hit->values.call.group = 0;
	hit->values.call.inside_steps = hit->values.call.has_unread_frames = 0;
	hit->values.interpreted_caller = 0;
	hit->values.call.mark.key.owner = 0;
	event->hook = hook;
	event->failed = 0;
	event->duration_ns = 0;
	event->pid = hit->pid;
	event->tid = hit->tid;
	if (hook.flags & (HOOK_EVENTS | HOOK_BEGINS))
		stamp_event(hit);
}
