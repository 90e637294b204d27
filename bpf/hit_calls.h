// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps a hit's call until it returns, in a chain with those that share its frame, and takes it out again. */
#pragma once

#include "bpf/hit_count.h"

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
	call->entered_pc = hit->values.site_address;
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
