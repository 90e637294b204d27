// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a hook does at an entry and at a return, whatever mechanism delivered the hit. */
#pragma once

#include "bpf/hit_frames.h"
#include "bpf/hit_spans.h"

static long close_link(__u32 step, struct hit_loop *loop)
{
	struct hit *hit = loop->hit;
	struct event_record *event = &hit->values.call.event;

	if (!call_take_in_turn(hit, step))
		return step + 1 >= hit->steps;
	event->duration_ns = hit->returned_ns - event->time_ns;
	event->time_ns = hit->returned_ns;
	event->tid = hit->tid;
	event->cpu = bpf_get_smp_processor_id();
	if (event->hook.flags & HOOK_PARTS)
		return_from_part(loop->context, hit);
	else
		call_finish(loop->context, hit, false, true);
	return step + 1 >= hit->steps;
}

static long abandon_link(__u32 link, struct hit_loop *loop)
{
	struct hit *hit = loop->hit;

	if (!call_take(hit, link))
		return 0;

	union hook hook = hit->values.call.event.hook;

	if (hook.flags & HOOK_MARKS)
		mark_remove(&hit->values, &hit->key);
	if (hook.flags & HOOK_PARTS)
		return 0;
	call_leave_journal(&hit->values.call);
	if (!hit_tally_count(&hit->values, TALLY_UNFINISHED, 0))
		count_loss(LOSS_CALLS);
	if (hook.flags & HOOK_EVENTS && !(hook.flags & HOOK_COUNTS_AT_RETURN))
		send_event(hit, EVENT_IS_UNFINISHED);
	return 0;
}

/* Counts the calls at hit->key as unfinished: their frame has gone without a return. */
__noinline int calls_abandon(struct hit *hit, __u32 links)
{
	struct hit_loop loop = {.hit = hit};

	if (hit)
		bpf_loop(links, abandon_link, &loop, 0);
	return 0;
}

/* Closes the calls at hit->key, if there are any and up to so many, which have returned at hit->returned_ns.
 */
static __always_inline void calls_close(void *context, struct hit *hit, __u32 links)
{
	struct hit_loop loop = {.hit = hit, .context = context};

	bpf_loop(2 * links, close_link, &loop, 0);
}

/* A return with no open call, on a site that has HOOK_STRAY_RETURN. */
__noinline int hit_stray_return(struct hit *hit, __u64 hook_bits)
{
	union hook hook = {.bits = hook_bits};
	const struct settings *current = settings_get();

	/* Past the limit on hits no call is opened, so every return would pass for one. */
	if (!hit || !current || (current->hit_limit && current->hits_taken >= current->hit_limit) ||
	    is_left_out(current, hit->values.task))
		return 0;
	begin_event(hit, hook);
	hit->values.call.event.time_ns = hit->returned_ns;
	hit->values.call.entry_pc = 0;
	__builtin_memset(hit->values.call.event.values, 0, sizeof(hit->values.call.event.values));
	if (hit_passes(hit, FETCH_AT_RETURN))
		send_event(hit, EVENT_IS_STRAY_RETURN);
	return 0;
}

/* What follows begin_event() in hit_run_hook(). */
static __always_inline void hit_run(void *context, struct hit *hit, union hook hook)
{
	bool is_instant = !(hook.flags & HOOK_OPENS_CALL) && hook.flags & HOOK_EVENTS;

	if (hook.flags & HOOK_ASKS_FOR_FRAMES)
		ask_interpreted_frames(context, hit);
	if (hook.flags & HOOK_PARTS) {
		if (reach_part(context, hit, hook))
			call_open(hit);
		return;
	}
	if (!hit_passes(hit, 0))
		return;
	if (is_instant) {
		hit->values.call.event.time_ns = bpf_ktime_get_ns();
		send_event(hit, EVENT_IS_INSTANT);
	}
	if (hook.flags & HOOK_STACKS && !(hook.flags & HOOK_COUNTS_AT_RETURN))
		count_stack(context, hit, hook.probe, false);
	if (hook.flags & HOOK_OPENS_CALL)
		call_open(hit);
}

/* One hook's share of a hit at its point. */
static __always_inline void hit_run_hook(void *context, struct hit *hit, union hook hook)
{
	begin_event(hit, hook);
	hit_run(context, hit, hook);
}
