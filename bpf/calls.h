// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Keeps the open calls of every measure, from any program that opens one until any that closes it: in the
 * slot that their key picks or, while that is taken, in a hash map.
 */
#pragma once

#include "bpf/maps.h"

static __always_inline __u64 call_tag(const struct call_key *key)
{
	return mix(mix(mix(0, key->frame), key->scope),
	           (__u64)key->link << 32 | (__u64)key->kind << 24 | key->pid) |
	       SLOT_IS_FULL;
}

static __always_inline struct call_slot *slot_of(__u64 tag)
{
	__u32 index = tag >> (64 - CALL_SLOT_BITS);

	return bpf_map_lookup_elem(&call_slots, &index);
}

/* NULL if there is none. */
static __always_inline void *call_find(const struct call_key *key)
{
	__u64 tag = call_tag(key);
	struct call_slot *slot = slot_of(tag);

	if (!slot)
		return NULL;
	if (slot->tag == tag)
		return &slot->call;
	return slot->has_spilled ? bpf_map_lookup_elem(&calls, key) : NULL;
}

static __always_inline void copy_call(void *into, const void *call, __u64 bytes)
{
	__builtin_memcpy((__u64 *)into, (const __u64 *)call, bytes);
}

/* Adds a key to a hash map, with a value of zeros. NULL if there is no room. */
static __always_inline void *add_blank(void *map, const void *key)
{
	__u32 first = 0;
	const void *zeros = bpf_map_lookup_elem(&blank, &first);

	return zeros && bpf_map_update_elem(map, key, zeros, BPF_ANY) == 0 ? bpf_map_lookup_elem(map, key) : NULL;
}

__noinline int copy_strings(struct strings *into, const struct strings *from)
{
	if (!into || !from)
		return false;
	into->used = from->used;
#pragma unroll
	for (__u64 i = 0; i < PLAN_STRINGS; i++)
		if (i < from->used)
			__builtin_memcpy((__u64 *)into->slots[i], (const __u64 *)from->slots[i], STRING_SLOT);
	return true;
}

/* For a key that has no call. `bytes` is a constant. False if there is no room. */
static __always_inline bool call_insert(const struct call_key *key, const void *call, __u64 bytes)
{
	__u64 tag = call_tag(key);
	struct call_slot *slot = slot_of(tag);

	if (!slot)
		return false;
	if (__sync_val_compare_and_swap(&slot->tag, 0, SLOT_IS_FILLING) == 0) {
		slot->key = *key;
		copy_call(&slot->call, call, bytes);
		store_last(&slot->tag, tag);
		return true;
	}
	slot->has_spilled = true;

	void *spilled = add_blank(&calls, key);

	if (spilled)
		copy_call(spilled, call, bytes);
	return spilled;
}

/* The same in place of `former`, which is what call_find() gives for the key. */
static __always_inline bool call_replace(const struct call_key *key, void *former, const void *call,
                                         __u64 bytes)
{
	if (!former)
		return call_insert(key, call, bytes);
	copy_call(former, call, bytes);
	return true;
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
