// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What hooks with HOOK_PARTS do: the two ends of a span, and the function of an in(). An
 * end that is a function's return first opens an ordinary call, which carries the values of the entry.
 */
#pragma once

#include "bpf/hit_finish.h"

_Static_assert(sizeof(struct span_hit) <= FRAMES_MAX * sizeof(__u64),
               "a span borrows the room of the frames");

/* New kernels give a thread at most 8 KB of storage, so a span borrows the room of a stack that is not in
 * use. */
static __always_inline struct span_hit *span_of(struct hit *hit)
{
	return (struct span_hit *)hit->unwinder.stack.frames;
}

static __always_inline void count_mishap(const struct hit *hit, enum tally_kind kind)
{
	if (!tally_count(hit->values.call.event.hook.probe, kind, 0))
		count_loss(LOSS_CALLS);
}

/* After the condition and the stack. */
__noinline int span_open(struct hit *hit)
{
	if (!hit)
		return 0;

	struct span_hit *span = span_of(hit);
	union hook hook = hit->values.call.event.hook;
	bool is_keyed = span_identify(span, &hit->values, plan_of(hook));

	if (is_keyed && span_choose_link(span) && span_take(span)) {
		call_leave_journal(&span->begun);
		span_give_up(span, &hit->values);
	}
	if (is_keyed && hook.flags & HOOK_EXPLAINS)
		journal_open(&hit->values);
	if ((is_keyed && span_keep(span, &hit->values)) || !(hook.flags & HOOK_ON))
		return 0;
	call_leave_journal(&hit->values.call);
	count_mishap(hit, is_keyed ? TALLY_CROWDED_OUT : TALLY_UNKEYED);
	if (is_keyed)
		count_loss(LOSS_CALLS);
	return 0;
}

static __always_inline void span_begin(void *context, struct hit *hit, bool at_return)
{
	struct event_record *event = &hit->values.call.event;

	event->stack = 0;
	event->duration_ns = 0;
	if (!hit_passes(hit, PHASE_ONLY_DECIDES)) {
		event->hook.flags &= HOOK_BEGINS | HOOK_PAIRS_ANYWHERE; /* and so HOOK_IN_GO */
	} else if (span_wants_stack(event->hook)) {
		if (take_stack(context, hit, at_return) && stack_send_once(&hit->unwinder))
			event->stack = hit->unwinder.stack.id;
		if (event->hook.flags & HOOK_STACKS && !(event->hook.flags & HOOK_COUNTS_AT_RETURN))
			count_span_stack(hit);
	}
	span_open(hit);
}

/* True if hit->values now holds a span that is to be measured. */
__noinline int span_close(struct hit *hit, __u64 ended_ns)
{
	if (!hit)
		return false;

	struct span_hit *span = span_of(hit);

	if (!span_identify(span, &hit->values, plan_of(hit->values.call.event.hook)) || !span_unchain(span) ||
	    !span_take(span)) {
		if (!hit->is_bystander)
			count_mishap(hit, TALLY_UNMATCHED);
		return false;
	}
	if (!(span->begun.event.hook.flags & HOOK_ON))
		return false;
	/* A stack that is taken now starts from the end's function. */
	span->begun.entry_pc = hit->values.call.entry_pc;
	span_join(span, &hit->values, ended_ns);
	return true;
}

static __always_inline void fetch_part(struct hit *hit, __u32 phase)
{
	const struct plan *plan = plan_of(hit->values.call.event.hook);

	if (plan)
		values_evaluate(&hit->values, plan, phase | PHASE_ONLY_FETCHES);
}

static __always_inline void pass_span_end(void *context, struct hit *hit, bool at_return)
{
	if (hit->values.call.event.hook.flags & HOOK_BEGINS)
		span_begin(context, hit, at_return);
	else if (span_close(hit, at_return ? hit->returned_ns : bpf_ktime_get_ns()))
		call_finish(context, hit, true, at_return);
}

/* True if the call is to be opened. */
static __always_inline bool reach_part(void *context, struct hit *hit, union hook hook)
{
	if (hook.flags & HOOK_MARKS && !(hook.flags & HOOK_OPENS_CALL)) {
		mark_remove_if_unwound(&hit->values, &hit->key);
		return false;
	}
	if (hook.flags & HOOK_MARKS)
		return mark_set(&hit->values, &hit->key, hit->return_address);
	fetch_part(hit, 0);
	if (hook.flags & HOOK_OPENS_CALL)
		return true;
	pass_span_end(context, hit, false);
	return false;
}

static __always_inline void return_from_part(void *context, struct hit *hit)
{
	if (hit->values.call.event.hook.flags & HOOK_MARKS) {
		mark_remove(&hit->values, &hit->key);
		return;
	}
	fetch_part(hit, FETCH_AT_RETURN);
	pass_span_end(context, hit, true);
}
