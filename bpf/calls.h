// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps open calls: in the slot that their key picks or, while that is taken, in a hash map. */
#pragma once

#include "bpf/maps.h"

static __always_inline __u64 call_tag(const struct call_key *key)
{
	return mix(mix(mix(0, key->frame), key->scope), (__u64)key->pid << 32 | key->link) | SLOT_IS_FULL;
}

static __always_inline struct call_slot *slot_of(__u64 tag)
{
	__u32 index = tag >> (64 - CALL_SLOT_BITS);

	return bpf_map_lookup_elem(&call_slots, &index);
}

/* NULL if there is none. */
static __always_inline struct call *call_find(const struct call_key *key)
{
	__u64 tag = call_tag(key);
	struct call_slot *slot = slot_of(tag);

	if (!slot)
		return NULL;
	if (slot->tag == tag)
		return &slot->call;
	return slot->has_spilled ? bpf_map_lookup_elem(&calls, key) : NULL;
}

/* By way of the stack, since Linux 6.1 takes neither key nor value from anywhere else. */
__noinline int call_spill(const struct call_key *key, const struct call *call)
{
	if (!key || !call)
		return false;

	struct call_key own_key = *key;
	struct call own_call = *call;

	return bpf_map_update_elem(&calls, &own_key, &own_call, BPF_ANY) == 0;
}

/* For a key that has no call. False if there is no room. */
static __always_inline bool call_insert(const struct call_key *key, const struct call *call)
{
	__u64 tag = call_tag(key);
	struct call_slot *slot = slot_of(tag);

	if (!slot)
		return false;
	if (__sync_val_compare_and_swap(&slot->tag, 0, SLOT_IS_FILLING) == 0) {
		slot->key = *key;
		slot->call = *call;
		return __sync_lock_test_and_set(&slot->tag, tag);
	}

	slot->has_spilled = true;
	return call_spill(key, call);
}

/* False if it was not there. The engine removes calls too, and whoever does accounts for them. */
static __always_inline bool call_remove(const struct call_key *key)
{
	__u64 tag = call_tag(key);
	struct call_slot *slot = slot_of(tag);

	if (!slot)
		return false;
	return __sync_val_compare_and_swap(&slot->tag, tag, 0) == tag ||
	       (slot->has_spilled && bpf_map_delete_elem(&calls, key) == 0);
}
