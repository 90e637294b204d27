// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Decides whether a first level's visit counts: at its entry or, with its time held until then, at its
 * return. */
#pragma once

#include "bpf/inside_visits.h"

static __always_inline const struct plan *plan_with_id(__u32 id)
{
	return id ? bpf_map_lookup_elem(&plans, &id) : NULL;
}

/* Whether the entry passes, or may yet pass at the return. */
static __always_inline bool passes_at_entry(struct thread *thread, union inside_hook hook)
{
	const struct plan *plan = plan_with_id(hook.plan);
	struct event_record *event = &thread->values.call.event;

	if (!plan)
		return true;
	event->failed = 0;
	event->pid = thread->user.pid;
	event->tid = thread->user.tid;

	int verdict = values_evaluate(&thread->values, plan, 0);

	return verdict == VERDICT_PASS || (verdict == VERDICT_DOUBTFUL && hook.flags & INSIDE_HOLDS);
}

static __always_inline bool count_held_waits(const struct held_time *held)
{
	const struct settings *current = settings_get();

	if (!current)
		return false;

	struct tally_key key =
		tally_key_of(current, OWNER_INSIDE + held->key.level, TALLY_STACK, held->key.target);

	if (key.item & STACK_ID_COPIED)
		return tally_credit(&key, held->spent.sum_ns);

	struct tally *tally = tally_create(&stack_tallies, &key);

	if (tally) {
		__sync_fetch_and_add(&tally->count, held->spent.ended);
		__sync_fetch_and_add(&tally->sum, held->spent.sum_ns);
	}
	return tally != NULL;
}

static __always_inline bool count_held_time(const struct thread *thread, const struct held_time *held)
{
	struct spent *sum = counter_for(thread, held->key.level, held->key.call, held->key.target);

	if (!sum)
		return false;
	__sync_fetch_and_add(&sum->begun, held->spent.begun);
	__sync_fetch_and_add(&sum->ended, held->spent.ended);
	__sync_fetch_and_add(&sum->sum_ns, held->spent.sum_ns);
	__sync_fetch_and_add(&sum->waiting_ns, held->spent.waiting_ns);
	__sync_fetch_and_add(&sum->blocked_ns, held->spent.blocked_ns);
	__sync_fetch_and_add(&sum->unsplit_ns, held->spent.unsplit_ns);
	__sync_fetch_and_add(&sum->probes_ns, held->spent.probes_ns);
	note_longest(sum, held->spent.longest[0], false);
	return true;
}

/* Takes the first counter off the held visit's list, and adds it up if it `counts`. False if there is none.
 */
__noinline int settle_first(const struct thread *thread, __u32 counts)
{
	struct call *visit = thread ? held_visit(&thread->holder) : NULL;

	if (!thread || !visit || !visit->group)
		return false;

	struct call_key key = held_key(&thread->holder, visit->group, OPEN_HELD_TIME);
	const struct held_time *held = call_find(&key);

	if (!held)
		return false;
	visit->group = held->next;
	if (counts && !(held->key.call == CALL_BLOCKED ? count_held_waits(held) : count_held_time(thread, held)))
		count_loss(LOSS_CALLS);
	return call_remove(&key);
}

struct settling {
	const struct thread *thread;
	__u32 counts;
};

static long settle_next(__u32 step __attribute__((unused)), struct settling *settling)
{
	return !opaque(settle_first(settling->thread, settling->counts));
}

/* Ends the holding of thread->holder, if that has begun. */
static __always_inline void settle_held(const struct thread *thread, bool counts)
{
	struct settling settling = {thread, counts};

	bpf_loop(CALLS_MAX, settle_next, &settling, 0);

	struct call_key key = held_key(&thread->holder, thread->holder.visit, OPEN_HELD_VISIT);

	if (call_remove(&key))
		bpf_map_delete_elem(&call_strings, &key);
}

/* Keeps the entry's values for thread->holder. */
__noinline int hold_visit(struct thread *thread, __u32 plan_id)
{
	if (!thread)
		return false;

	struct call *call = &thread->values.call;
	struct call_key key = held_key(&thread->holder, thread->holder.visit, OPEN_HELD_VISIT);

	call->group = 0;
	call->entry_pc = thread->values.site_address;
	call->event.hook.plan = plan_id;
	call->event.time_ns = thread->now.ns;
	if (call_insert(&key, call, sizeof(*call)) &&
	    (!thread->values.strings.used ||
	     copy_strings(add_blank(&call_strings, &key), &thread->values.strings)))
		return true;
	count_loss(LOSS_CALLS);
	return false;
}

/* Brings back what hold_visit() has kept, as a call that returns now. */
__noinline int recall_visit(struct thread *thread)
{
	if (!thread)
		return false;

	struct call_key key = held_key(&thread->holder, thread->holder.visit, OPEN_HELD_VISIT);
	const struct call *held = call_find(&key);

	if (!held)
		return false;
	thread->values.call = *held;
	thread->values.call.event.duration_ns = thread->now.ns - held->event.time_ns;
	copy_strings(&thread->values.strings, bpf_map_lookup_elem(&call_strings, &key));
	return true;
}

static __always_inline bool passes_at_return(struct thread *thread)
{
	const struct plan *plan = recall_visit(thread) ? plan_with_id(thread->values.call.event.hook.plan) : NULL;

	return plan && values_evaluate(&thread->values, plan, FETCH_AT_RETURN) == VERDICT_PASS;
}
