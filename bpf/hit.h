// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What a hit does, whatever mechanism delivered it: test, count, take the stack, send an event, and keep the
 * call until it returns. The including program defines hit_start_stack().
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
	    !stack_count(&hit->unwinder, hit->unwinder.stack.id, probe, hit->values.call.group, hit->weight))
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
	hit->values.call.mark.key.owner = 0;
	event->hook = hook;
	event->failed = 0;
	event->duration_ns = 0;
	event->pid = hit->pid;
	event->tid = hit->tid;
	if (hook.flags & (HOOK_EVENTS | HOOK_BEGINS))
		stamp_event(hit);
}

/* On the stack, where every verifier accepts a key. */
static __always_inline struct call_key key_of_link(const struct hit *hit, __u32 link)
{
	struct call_key key = hit->key;

	key.link = link;
	return key;
}

/* The first of the calls that are open at hit->key, or NULL. */
static __always_inline struct call *calls_find(const struct hit *hit)
{
	struct call_key key = key_of_link(hit, 0);

	return call_find(&key);
}

static __always_inline bool keep_strings(const struct hit *hit, const struct call_key *key)
{
	return copy_strings(add_blank(&call_strings, key), &hit->values.strings);
}

/* False if the call need not be followed. A span's journal begins with the span, and not with its function.
 */
__noinline int call_enter_journal(struct hit *hit)
{
	__u32 flags = hit ? hit->values.call.event.hook.flags : 0;

	if (!hit || flags & HOOK_PARTS)
		return true;
	if (flags & HOOK_EXPLAINS)
		journal_open(&hit->values);
	return !(flags & HOOK_BENEATH) || journal_begin_call(hit->key.kind == OPEN_PROBED_CALL) ||
	       !(flags & HOOK_ONLY_BENEATH) || hit->key.kind != OPEN_PROBED_CALL;
}

static __always_inline void call_leave_journal(const struct call *call)
{
	if (call->event.hook.flags & HOOK_EXPLAINS)
		journal_close(call);
}

/* Adds the call in hit->values to the chain at hit->key. */
static __always_inline void call_open(struct hit *hit)
{
	struct call *call = &hit->values.call;

	if (call->event.hook.flags & (HOOK_EXPLAINS | HOOK_BENEATH) && !call_enter_journal(hit))
		return;

	struct call_key key = key_of_link(hit, 0);
	struct call *first = call_find(&key);

	if (first) {
		key.link = first->links++;
		call_remove(&key);
	}
	call->entry_pc = hit->values.site_address;
	call->return_address = hit->return_address;
	call->links = 1;
	call->jumped = false;
	call->event.time_ns = bpf_ktime_get_ns();

	bool is_kept = call_insert(&key, call, sizeof(*call));

	if (is_kept && call->event.hook.flags & HOOK_HAS_STRINGS && !keep_strings(hit, &key)) {
		is_kept = false;
		/* Link 0 has no successors yet, and closing skips any other that is missing. */
		call_remove(&key);
	}
	if (!is_kept) {
		count_loss(LOSS_CALLS);
		call_leave_journal(call);
	}
}

static __always_inline bool take_found(struct hit *hit, const struct call_key *key, const struct call *call)
{
	hit->values.call = *call;
	if (!call_remove(key))
		return false;
	if (!(hit->values.call.event.hook.flags & HOOK_HAS_STRINGS))
		return true;

	const struct strings *strings = bpf_map_lookup_elem(&call_strings, key);

	if (strings) {
		copy_strings(&hit->values.strings, strings);
		bpf_map_delete_elem(&call_strings, key);
	}
	return true;
}

/* Moves one link of the chain out of the maps and into hit->values. */
__noinline int call_take(struct hit *hit, __u32 link)
{
	if (!hit)
		return false;

	struct call_key key = key_of_link(hit, link);
	const struct call *call = call_find(&key);

	return call && take_found(hit, &key, call);
}

/*
 * The same for each link in turn. An explained call is left for a second round if others follow it, since the
 * functions that it has tail-called belong in its journal.
 */
__noinline int call_take_in_turn(struct hit *hit, __u32 step)
{
	if (!hit)
		return false;
	if (step == 0)
		hit->links = hit->steps = 1;

	struct call_key key = key_of_link(hit, step < hit->links ? step : step - hit->links);
	const struct call *call = call_find(&key);

	if (!call)
		return false;
	if (step == 0)
		hit->links = hit->steps = call->links;
	if (step + 1 < hit->links && (call->event.hook.flags & (HOOK_EXPLAINS | HOOK_PARTS)) == HOOK_EXPLAINS) {
		hit->steps = 2 * hit->links;
		return false;
	}
	return take_found(hit, &key, call);
}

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
	    !stack_count(NULL, call->event.stack, call->event.hook.probe, call->group, hit->weight))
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
