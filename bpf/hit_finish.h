// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Measures a call or a span that has ended, and sends it if it is among those that are kept. */
#pragma once

#include "bpf/hit_calls.h"

static __always_inline __u64 ranking_of(const struct settings *current, __u32 probe)
{
	return (__u64)current->tally_epoch << 32 | probe;
}

static __always_inline bool may_be_among_slowest(const struct hit *hit, __u32 probe, __u64 duration)
{
	const struct settings *current = settings_get();

	return current && (hit->ranking != ranking_of(current, probe) || duration > hit->too_fast_ns);
}

/* Whether a duration is among the probe's longest of this epoch. Races only make it say yes too often. */
__noinline int is_among_slowest(struct hit *hit, __u32 probe, __u64 duration)
{
	const struct settings *current = settings_get();

	if (!hit || !current || probe >= OWNER_PROFILE)
		return false;

	struct tally_key key = {.epoch = current->tally_epoch, .owner = probe};
	struct slowest *known = bpf_map_lookup_elem(&slowest, &key);

	if (!known) {
		struct slowest first = {.durations = {[SLOWEST_CALLS - 1] = duration}};

		return bpf_map_update_elem(&slowest, &key, &first, BPF_NOEXIST) != -E2BIG;
	}
	hit->ranking = ranking_of(current, probe);
	hit->too_fast_ns = known->durations[0];
	if (duration <= hit->too_fast_ns)
		return false;

	int place = 0;

	for (; place < SLOWEST_CALLS - 1 && known->durations[place + 1] < duration; place++)
		known->durations[place] = known->durations[place + 1];
	known->durations[place] = duration;
	return true;
}

/* After is_among_slowest(): whether the probe has had few enough calls in this epoch to keep every one. */
__noinline int is_among_first(__u32 probe)
{
	const struct settings *current = settings_get();
	struct tally_key key = {.epoch = current ? current->tally_epoch : 0, .owner = probe};
	struct slowest *known = bpf_map_lookup_elem(&slowest, &key);

	return known && known->passed < PASSING_CALLS && __sync_fetch_and_add(&known->passed, 1) < PASSING_CALLS;
}

static __always_inline bool is_to_be_kept(struct hit *hit)
{
	const struct event_record *event = &hit->values.call.event;
	bool is_slow = may_be_among_slowest(hit, event->hook.probe, event->duration_ns) &&
	               is_among_slowest(hit, event->hook.probe, event->duration_ns);

	return (event->hook.flags & HOOK_EXPLAINS_PASSING && is_among_first(event->hook.probe)) || is_slow;
}

/* A span keeps its beginning's thread and stack. One that has no stack gets that of its end. */
static __always_inline void send_slow_call(void *context, struct hit *hit, bool at_return)
{
	struct event_record *event = &hit->values.call.event;
	struct unwinder *unwinder = &hit->unwinder;

	if (!(event->hook.flags & HOOK_BEGINS)) {
		stamp_event(hit);
		event->stack = 0;
	}
	if (!event->stack && take_stack(context, hit, at_return) &&
	    (unwinder->stack.id & STACK_ID_COPIED || stack_send(unwinder)))
		event->stack = unwinder->stack.id;
	event->type = RECORD_SLOW_CALL;
	event->kind = EVENT_IS_RETURN;
	if (output_event(&records, hit, 0) || !event->stack)
		count_loss(LOSS_STACKS);
}

static __always_inline void count_span_stack(struct hit *hit)
{
	const struct call *call = &hit->values.call;

	if (!call->event.stack ||
	    !stack_count_sent(call->event.stack, call->event.hook.probe, call->group, hit->weight))
		count_loss(LOSS_STACKS);
}

static __always_inline void call_measure(void *context, struct hit *hit, bool is_span, bool at_return)
{
	struct event_record *event = &hit->values.call.event;
	/* Latency alone needs the result and the thread's name only for a slow call. */
	bool needs_values = event->hook.flags & (HOOK_COUNTS_AT_RETURN | HOOK_EVENTS | HOOK_BENEATH);
	const struct settings *current = settings_get();

	/* Nobody asked whose it was if it began before the results were narrowed. */
	if (current && event->time_ns - event->duration_ns < current->focus.since_ns &&
	    is_left_out(current, hit->values.task))
		return;

	bool passes = !needs_values || hit_passes(hit, FETCH_AT_RETURN | (is_span ? PHASE_ONLY_DECIDES : 0));

	/* An explained function's condition says which of its calls to keep, not which belong beneath those. */
	if (event->hook.flags & HOOK_BENEATH && (passes || event->hook.flags & HOOK_EXPLAINS))
		journal_add_call(&hit->values);
	if (!passes)
		return;
	if (event->hook.flags & HOOK_COUNTS_AT_RETURN && event->hook.flags & HOOK_STACKS) {
		if (is_span)
			count_span_stack(hit);
		else
			count_stack(context, hit, event->hook.probe, true);
	}
	if (event->hook.flags & HOOK_EVENTS)
		send_event(hit, EVENT_IS_RETURN);
	if (!(event->hook.flags & HOOK_LATENCY))
		return;
	if (!hit_tally_number(&hit->values, TALLY_DURATION, event->duration_ns)) {
		count_loss(LOSS_CALLS);
	} else if (is_to_be_kept(hit)) {
		if (event->hook.flags & HOOK_EXPLAINS)
			journal_send(&hit->values);
		if (!needs_values && !is_span)
			hit_passes(hit, FETCH_AT_RETURN);
		send_slow_call(context, hit, at_return);
	}
}

/* Measures the call or span in hit->values, which has ended. `at_return`: the hit is a function's return. */
static __always_inline void call_finish(void *context, struct hit *hit, bool is_span, bool at_return)
{
	call_measure(context, hit, is_span, at_return);
	call_leave_journal(&hit->values.call);
}
