// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Keeps spans in the table of open calls. Each end fetches its own values into one layout, and the end takes
 * over the beginning's, after which the span is finished as a call that has returned is.
 *
 * Spans of one thread nest as a chain: link 0 is the outermost, and counts the links.
 */
#pragma once

#include "bpf/enclosing.h"
#include "bpf/groups.h"

/* One end's hit. */
struct span_hit {
	struct call_key key;
	__u64 depth; /* of the thread's stack, which falls as calls nest; 0 where spans do not nest */
	struct call begun;
	struct strings strings;
};

/* Fills in the key and the depth. False if a value of the key could not be read. */
__noinline int span_identify(struct span_hit *span, const struct values *values, const struct plan *plan)
{
	if (!span || !values)
		return false;

	const struct event_record *event = &values->call.event;
	__u32 flags = event->hook.flags;
	__u64 hash = 0;

	span->key.scope = event->hook.probe;
	span->key.pid = event->pid;
	span->key.kind = OPEN_SPAN;
	span->key.link = 0;
	span->depth = 0;
	if (!plan || !plan->pairing.keys) {
		__u64 goroutine = flags & HOOK_IN_GO ? values->registers[REGISTER_GOROUTINE] : 0;

		span->key.frame = goroutine ?: thread_identity(event->tid);
#ifdef IN_USER_CONTEXT
		span->depth = values->registers[REGISTER_SP] - stack_top_of(goroutine);
#endif
		return true;
	}
	FOR_BELOW (i, plan->pairing.keys, SPAN_KEYS) {
		__u32 index = plan->pairing.key[i] % PLAN_VALUES;

		if (event->failed >> index & 1)
			return false;
		hash = mix(mix(hash, i + 1), event->values[index] << plan->pairing.unused_bits[i] % 64);
		if (plan->fetch[index].flags & FETCH_STRING)
			hash = hash_string(values, plan->fetch[index].string_slot, event->values[index], hash);
	}
	span->key.frame = hash;
	if (flags & HOOK_PAIRS_ANYWHERE)
		span->key.pid = 0;
	return true;
}

static __always_inline void span_charge(__u16 probe, __s32 amount)
{
	struct settings *current = amount ? settings_get() : NULL;

	if (!current)
		return;
	__sync_fetch_and_add(&current->spans.of[probe % SPAN_ACCOUNTS].charged, amount);
	__sync_fetch_and_add(&current->spans.charged, amount);
}

/* Moves the span at span->key out of the maps, into span->begun and span->strings. */
__noinline int span_take(struct span_hit *span)
{
	if (!span)
		return false;

	struct call_key key = span->key;
	const struct call *call = call_find(&key);

	if (!call)
		return false;
	span->begun = *call;
	if (!call_remove(&key))
		return false;
	span_charge(span->begun.event.hook.probe, -(__s32)span->begun.charge);
	if (!(span->begun.event.hook.flags & HOOK_HAS_STRINGS))
		return true;

	const struct strings *strings = bpf_map_lookup_elem(&call_strings, &key);

	if (strings) {
		copy_strings(&span->strings, strings);
		bpf_map_delete_elem(&call_strings, &key);
	}
	return true;
}

/* Counts span->begun as unfinished, because its key has begun again. */
__noinline int span_give_up(struct span_hit *span, struct values *values)
{
	if (!span || !values || !(span->begun.event.hook.flags & HOOK_ON))
		return 0;

	struct event_record *event = &span->begun.event;
	__u64 own_group = values->call.group, group = span->begun.group;
	__u32 first = 0;

	values->call.group = bpf_map_lookup_elem(&groups, &group) ? group : 0;
	if (!hit_tally_count(values, TALLY_UNFINISHED, 0) || !hit_tally_count(values, TALLY_BEGUN_AGAIN, 0))
		count_loss(LOSS_CALLS);
	values->call.group = own_group;
	if (!(event->hook.flags & HOOK_EVENTS) || event->hook.flags & HOOK_COUNTS_AT_RETURN)
		return 0;

	void *ring = bpf_map_lookup_elem(&event_ring, &first);

	event->type = RECORD_EVENT;
	event->kind = EVENT_IS_UNFINISHED;
	if (!ring || bpf_ringbuf_output(ring, event, sizeof(*event) + sizeof(span->strings), BPF_RB_NO_WAKEUP))
		count_loss(LOSS_EVENTS);
	return 0;
}

/*
 * Chooses the link for a new span. One that begins further down the stack than the innermost open one nests
 * in it; any other takes its place. True if there is one in that place.
 */
__noinline int span_choose_link(struct span_hit *span)
{
	if (!span)
		return false;

	struct call_key key = span->key;
	struct call *first = call_find(&key);

	if (!first)
		return false;
	key.link = first->links - 1;

	const struct call *innermost = call_find(&key);
	bool nests = innermost && span->depth < innermost->depth;

	first->links += nests;
	span->key.link = key.link + nests;
	return !nests;
}

/*
 * Spans that never end would fill the tables that all measures share, so each probe has an allowance. One
 * that failed its condition is kept only to absorb its end, and gives way sooner.
 */
static __always_inline bool span_has_room(union hook hook, __s32 charge)
{
	const struct settings *current = settings_get();

	if (!current)
		return false;

	__s32 room = current->spans.room >> !(hook.flags & HOOK_ON);

	return current->spans.of[hook.probe % SPAN_ACCOUNTS].charged + charge <= room &&
	       current->spans.charged + charge <= 3 * room;
}

/* Puts the call in `values` at span->key. Its strings go first, since another CPU may end it at once. */
__noinline int span_keep(const struct span_hit *span, struct values *values)
{
	if (!span || !values)
		return false;

	struct call_key key = span->key;
	struct call *call = &values->call;
	const struct call_slot *slot = slot_of(call_tag(&key));
	bool has_strings = call->event.hook.flags & HOOK_HAS_STRINGS;
	__s32 charge = has_strings ? SPAN_STRINGS_CHARGE : !slot || slot->tag;

	if (charge && !span_has_room(call->event.hook, charge))
		return false;
	if (has_strings && !copy_strings(add_blank(&call_strings, &key), &values->strings))
		return false;
	call->depth = span->depth;
	call->links = 1;
	call->charge = charge;
	call->event.time_ns = bpf_ktime_get_ns();
	if (call_insert(&key, call, sizeof(*call))) {
		span_charge(call->event.hook.probe, charge);
		return true;
	}
	bpf_map_delete_elem(&call_strings, &key);
	return false;
}

/* Points span->key at the innermost open span, which leaves the chain. */
__noinline int span_unchain(struct span_hit *span)
{
	if (!span)
		return false;

	struct call_key key = span->key;
	struct call *first = call_find(&key);

	if (first && first->links > 1)
		span->key.link = --first->links;
	return first != NULL;
}

struct span_loop {
	struct span_hit *span;
	struct values *values;
	const struct plan *plan;
};

/* In the beginning's plan, the end's values are FETCH_NOTHING. */
static long join_value(__u32 index, struct span_loop *loop)
{
	const struct fetch *fetch = &loop->plan->fetch[index % PLAN_VALUES];
	struct event_record *begun = &loop->span->begun.event;
	struct values *values = loop->values;
	__u32 slot = slot_number(fetch->string_slot);

	if (fetch->base == FETCH_NOTHING)
		begun->values[index % PLAN_VALUES] = values->call.event.values[index % PLAN_VALUES];
	else if (fetch->base == FETCH_BUILTIN && fetch->builtin == FETCH_DURATION)
		begun->values[index % PLAN_VALUES] = extract_bits(fetch, begun->duration_ns);
	else if (fetch->flags & FETCH_STRING)
		__builtin_memcpy((__u64 *)values->strings.slots[slot], (const __u64 *)loop->span->strings.slots[slot],
		                 STRING_SLOT);
	return 0;
}

/* Turns the end's call in `values` into the whole span's, from span->begun. */
__noinline int span_join(struct span_hit *span, struct values *values, __u64 ended_ns)
{
	if (!span || !values)
		return 0;

	struct event_record *begun = &span->begun.event;
	__u32 id = begun->hook.plan;
	struct span_loop loop = {span, values, id ? bpf_map_lookup_elem(&plans, &id) : NULL};

	begun->duration_ns = ended_ns > begun->time_ns ? ended_ns - begun->time_ns : 0;
	begun->time_ns += begun->duration_ns;
	begun->failed |= values->call.event.failed;
	if (loop.plan)
		bpf_loop(loop.plan->values, join_value, &loop, 0);
	values->call = span->begun;
	return 0;
}

/* An open span is listed by its stack, which a busy probe takes only if it is asked to. */
static __always_inline bool span_wants_stack(union hook hook)
{
	struct settings *current = settings_get();

	if (!current || hook.flags & HOOK_STACKS)
		return true;

	struct span_account *account = &current->spans.of[hook.probe % SPAN_ACCOUNTS];

	if (account->stacks_taken >= SPAN_FREE_STACKS)
		return false;
	account->stacks_taken++;
	return true;
}
