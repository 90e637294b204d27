// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Counts a hit under its group. A group is known by a hash of its key's values, which are kept in a map for
 * the engine to read. Whatever finds no room is counted for the probe as a whole, so totals stay exact.
 */
#pragma once

#include "bpf/tally.h"
#include "bpf/values.h"

/* Only its own bytes count, since a slot has leftovers beyond them. */
__noinline __u64 hash_string(const struct values *values, __u32 slot, __u64 length, __u64 hash)
{
	if (!values)
		return 0;

	const __u64 *words = (const __u64 *)values->strings.slots[slot_number(slot)];
	__u64 whole = length < STRING_BYTES ? length / 8 : STRING_BYTES / 8;

	FOR_BELOW (i, whole, STRING_BYTES / 8)
		hash = mix(hash, words[i]);
	if (length < STRING_BYTES)
		hash = mix(hash, words[opaque(whole) % (STRING_BYTES / 8)] & ((1ULL << length % 8 * 8) - 1));
	return hash;
}

/* An id is the plan's number with each value of the key mixed in, and then made odd, so that it is never 0.
 */
static __always_inline __u64 group_mix(__u64 hash, __u64 value)
{
	return mix(mix(0, hash), value) | 1;
}

/* 0 if a value of the key could not be read. */
static __always_inline __u64 group_of(const struct values *values, const struct plan *plan)
{
	const struct event_record *event = &values->call.event;
	__u64 hash = event->hook.plan;

	FOR_BELOW (i, plan->keys, GROUP_KEYS) {
		__u32 index = plan->key[i] % PLAN_VALUES;
		const struct fetch *fetch = &plan->fetch[index];

		if (event->failed >> index & 1)
			return 0;
		hash = group_mix(hash, event->values[index]);
		if (fetch->flags & FETCH_STRING)
			hash = hash_string(values, fetch->string_slot, event->values[index], hash) | 1;
	}
	return hash;
}

/*
 * Only a map that is full turns new groups away. With interrupts off, the kernel may also lack memory for a
 * moment, and the next hit then finds it.
 */
static __always_inline long add_unless_there(void *map, const void *key, const void *value)
{
	long failure = bpf_map_update_elem(map, key, value, BPF_NOEXIST);
	struct settings *current = failure == -E2BIG ? settings_get() : NULL;

	if (current)
		current->groups_are_full = true;
	return failure;
}

static __always_inline bool keep_key_string(const struct values *values, const struct fetch *fetch,
                                            const struct group_string_key *key)
{
	__u32 first = 0;
	const void *zeros = bpf_map_lookup_elem(&blank, &first);

	/* Another CPU may be writing the same bytes, and must not be undone. */
	if (zeros)
		add_unless_there(&group_strings, key, zeros);

	struct group_string *kept = bpf_map_lookup_elem(&group_strings, key);

	return kept && bpf_probe_read_kernel(kept, sizeof(*kept),
	                                     values->strings.slots[slot_number(fetch->string_slot)]) == 0;
}

static __always_inline bool keep_key(const struct values *values, const struct plan *plan, __u64 id)
{
	struct group group = {.plan = values->call.event.hook.plan};
	struct group_string_key key = {.group = id};
	bool is_kept = true;

#pragma unroll
	for (__u64 i = 0; i < GROUP_KEYS; i++) {
		__u32 index = plan->key[i] % PLAN_VALUES;

		group.values[i] = values->call.event.values[index];
		key.place = i;
		if (is_kept && i < plan->keys && plan->fetch[index].flags & FETCH_STRING)
			is_kept = keep_key_string(values, &plan->fetch[index], &key);
	}
	if (is_kept && (add_unless_there(&groups, &id, &group) == 0 || bpf_map_lookup_elem(&groups, &id)))
		return true;
#pragma unroll
	for (__u64 i = 0; i < GROUP_KEYS; i++) {
		key.place = i;
		bpf_map_delete_elem(&group_strings, &key);
	}
	return false;
}

/* New groups get only part of the counters, so that a flood of them leaves room for the known ones. */
__noinline int group_admit(const struct values *values)
{
	struct settings *current = settings_get();

	if (!values || !current)
		return false;

	__u64 id = values->call.group;
	__u32 plan_id = values->call.event.hook.plan;

	if (!bpf_map_lookup_elem(&groups, &id)) {
		const struct plan *plan = bpf_map_lookup_elem(&plans, &plan_id);

		if (!plan || current->groups_are_full || current->group_tallies >= current->group_tallies_allowed)
			return false;
		return keep_key(values, plan, id);
	}
	return true;
}

/* The counter for the hit's group. If that has no room it is the whole probe's, and the hit leaves its group.
 */
static __always_inline struct tally *hit_tally_find(struct values *values, enum tally_kind kind, __u64 item)
{
	struct settings *current = settings_get();
	__u16 probe = values->call.event.hook.probe;

	if (current && values->call.group) {
		struct tally_key key = tally_key_of(current, probe, kind, item);

		key.group = values->call.group;

		struct tally *tally = bpf_map_lookup_elem(&group_tallies, &key);

		if (!tally && group_admit(values)) {
			if (tally_insert(&group_tallies, &key))
				__sync_fetch_and_add(&current->group_tallies, 1);
			tally = bpf_map_lookup_elem(&group_tallies, &key);
		}
		if (tally)
			return tally;
		values->call.group = 0;
	}
	return tally_find(probe, kind, item);
}

/* These two are false if there was no room at all, which the caller counts as a loss. */
__noinline int hit_tally_count(struct values *values, __u32 kind, __u64 item)
{
	return values && tally_add_one(hit_tally_find(values, kind, item), kind, item);
}

__noinline int hit_tally_number(struct values *values, __u32 kind, __s64 number)
{
	return values && tally_add_number(hit_tally_find(values, kind, signed_bucket_of(number)), number);
}

static __always_inline bool can_be_summed(const struct fetch *fetch, __s64 number)
{
	return number >= 0 || fetch->flags & FETCH_SIGNED;
}

/*
 * Counts a hit of a hook that has HOOK_IN_REGISTERS, with no scratch space. False, with nothing done, where
 * the usual way has more to do, as for the first hit of an epoch.
 */
static __attribute__((noinline, unused)) bool
count_from_registers(const struct settings *current, const struct machine_registers *machine, __u64 hook_bits)
{
	union hook hook = {.bits = hook_bits};
	__u32 plan_id = hook.plan;
	const struct plan *plan = bpf_map_lookup_elem(&plans, &plan_id);
	__u64 registers[REGISTERS] = {0};

	if (!plan)
		return false;
	registers_by_dwarf_number(registers, machine);

	const struct fetch *of_key = &plan->fetch[plan->key[0] % PLAN_VALUES];
	const struct fetch *of_value = &plan->fetch[plan->hist % PLAN_VALUES];
	__s64 value = hook.flags & HOOK_HIST ? fetch_register(registers, of_value) : 0;
	struct tally_key key = tally_key_of(current, hook.probe, TALLY_HITS, 0);

	if (hook.flags & HOOK_HIST) {
		key.kind = TALLY_HIT_WITH_VALUE;
		key.item = signed_bucket_of(value);
	}
	if (!can_be_summed(of_value, value))
		return false;
	key.group = plan->keys ? group_mix(plan_id, fetch_register(registers, of_key)) : 0;

	struct tally *tally =
		key.group ? bpf_map_lookup_elem(&group_tallies, &key) : bpf_map_lookup_elem(&tallies, &key);

	return hook.flags & HOOK_HIST ? tally_add_number(tally, value) : tally_add_one(tally, TALLY_HITS, 0);
}
