// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counters that the engine drains at each refresh. */
#pragma once

#include "bpf/maps.h"

static __always_inline struct tally_key tally_key_of(const struct settings *current, __u16 owner,
                                                     enum tally_kind kind, __u64 item)
{
	return (struct tally_key){
		.item = item,
		.epoch = current->tally_epoch,
		.owner = owner,
		.kind = kind,
		.stripe = bpf_get_smp_processor_id() % TALLY_STRIPES,
	};
}

/* False if it is there already, or if the map is full. */
static __always_inline bool tally_insert(void *map, const struct tally_key *key)
{
	bool has_extremes =
		key->kind == TALLY_DURATION || key->kind == TALLY_VALUE || key->kind == TALLY_HIT_WITH_VALUE;
	struct tally empty = {.min = has_extremes ? ~0ULL >> 1 : 0, .max = has_extremes ? 1ULL << 63 : 0};

	return bpf_map_update_elem(map, key, &empty, BPF_NOEXIST) == 0;
}

/* NULL when the map is full. */
static __always_inline struct tally *tally_create(void *map, const struct tally_key *key)
{
	tally_insert(map, key);
	return bpf_map_lookup_elem(map, key);
}

static __always_inline struct tally *tally_find(__u16 owner, enum tally_kind kind, __u64 item)
{
	const struct settings *current = settings_get();

	if (!current)
		return NULL;

	struct tally_key key = tally_key_of(current, owner, kind, item);
	struct tally *tally = bpf_map_lookup_elem(&tallies, &key);

	return tally ? tally : tally_create(&tallies, &key);
}

/* For a stack that went to the engine as a copy, and so has no counter. False if there was no room. */
static __always_inline bool tally_credit(const struct tally_key *key, __u64 weight)
{
	struct credit_record credit = {};

	credit.type = RECORD_CREDIT;
	credit.key = *key;
	credit.weight = weight;
	return bpf_ringbuf_output(&records, &credit, sizeof(credit), 0) == 0;
}

/* NULL when the map is full. */
static __always_inline struct tally *stack_tally_find(const struct tally_key *key)
{
	return bpf_map_lookup_elem(&stack_tallies, key) ?: tally_create(&stack_tallies, key);
}

/* False for NULL. */
static __always_inline bool stack_tally_add(struct tally *tally, bool are_frames_sent, __u64 weight)
{
	if (!tally)
		return false;
	if (are_frames_sent && !tally->frames_sent)
		tally->frames_sent = true;
	__sync_fetch_and_add(&tally->count, 1);
	if (weight)
		__sync_fetch_and_add(&tally->sum, weight);
	return true;
}

/* Adds one and a weight to the tally of a stack that the engine has been sent. False if there was no room. */
__noinline int stack_count_sent(__u64 id, __u32 owner, __u64 group, __u64 weight)
{
	const struct settings *current = settings_get();

	if (!current)
		return false;

	struct tally_key key = tally_key_of(current, owner, TALLY_STACK, id);

	key.group = group;
	return id & STACK_ID_COPIED ? tally_credit(&key, weight)
	                            : stack_tally_add(stack_tally_find(&key), true, weight);
}

/* False for NULL. */
static __always_inline bool tally_add_one(struct tally *tally, enum tally_kind kind, __u64 item)
{
	if (!tally)
		return false;
	if (kind == TALLY_HITS && item && !tally->comm[0]) {
		struct task_struct *task = (struct task_struct *)bpf_get_current_task();

		BPF_CORE_READ_STR_INTO(&tally->comm, task, group_leader, comm);
	}
	__sync_fetch_and_add(&tally->count, 1);
	return true;
}

/* False if there was no room, which the caller counts as a loss. */
__noinline int tally_count(__u32 owner, __u32 kind, __u64 item)
{
	return tally_add_one(tally_find(owner, kind, item), kind, item);
}

/* Below 2^(BUCKET_BITS + 1) a bucket holds one number; each later power of two has 2^BUCKET_BITS. */
static __always_inline __u64 bucket_of(__u64 number)
{
	__u64 dropped = 0;

#pragma unroll
	for (__u64 bits = 32; bits > 0; bits /= 2) {
		/* Without a branch, since each would double the verifier's paths. */
		__u64 step = (0 - (number >> (bits + BUCKET_BITS))) >> 63;

		PIN(step);
		number >>= step * bits;
		dropped += step * bits;
	}
	return (dropped << BUCKET_BITS) + number;
}

static __always_inline __u64 signed_bucket_of(__s64 number)
{
	__u64 sign = opaque(number >> 63);

	return (bucket_of((number ^ sign) - sign) ^ sign) - sign;
}

#define EXCHANGE_TRIES 4

/* False for NULL. */
static __always_inline bool tally_add_number(struct tally *tally, __s64 number)
{
	if (!tally)
		return false;
	for (int try = 0; try < EXCHANGE_TRIES; try++) {
		__s64 min = *(volatile __s64 *)&tally->min;

		if (min <= number || __sync_val_compare_and_swap(&tally->min, min, number) == min)
			break;
	}
	for (int try = 0; try < EXCHANGE_TRIES; try++) {
		__s64 max = *(volatile __s64 *)&tally->max;

		if (max >= number || __sync_val_compare_and_swap(&tally->max, max, number) == max)
			break;
	}
	__sync_fetch_and_add(&tally->sum, number);
	__sync_fetch_and_add(&tally->count, 1);
	return true;
}
