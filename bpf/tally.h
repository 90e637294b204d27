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

/* NULL when the map is full. */
static __always_inline struct tally *tally_create(void *map, const struct tally_key *key)
{
	struct tally empty = {.min = key->kind == TALLY_DURATION ? ~0ULL : 0};

	bpf_map_update_elem(map, key, &empty, BPF_NOEXIST);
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

/* False if there was no room, which the caller counts as a loss. */
__noinline int tally_count(__u32 owner, __u32 kind, __u64 item)
{
	struct tally *tally = tally_find(owner, kind, item);

	if (!tally)
		return false;
	if (kind == TALLY_HITS && item && !tally->comm[0]) {
		struct task_struct *task = (struct task_struct *)bpf_get_current_task();

		BPF_CORE_READ_STR_INTO(&tally->comm, task, group_leader, comm);
	}
	__sync_fetch_and_add(&tally->count, 1);
	return true;
}

/* Below 2^(BUCKET_BITS + 1) a bucket is one nanosecond; each later power of two has 2^BUCKET_BITS. */
static __always_inline __u64 bucket_of(__u64 duration)
{
	__u64 dropped = 0;

#pragma unroll
	for (__u64 bits = 32; bits > 0; bits /= 2) {
		/* Without a branch, since each would double the verifier's paths. */
		__u64 step = (0 - (duration >> (bits + BUCKET_BITS))) >> 63;

		PIN(step);
		duration >>= step * bits;
		dropped += step * bits;
	}
	return (dropped << BUCKET_BITS) + duration;
}

#define EXCHANGE_TRIES 4

__noinline int tally_duration(__u32 owner, __u64 duration)
{
	struct tally *tally = tally_find(owner, TALLY_DURATION, bucket_of(duration));

	if (!tally)
		return false;
	for (int try = 0; try < EXCHANGE_TRIES; try++) {
		__u64 min = *(volatile __u64 *)&tally->min;

		if (min <= duration || __sync_val_compare_and_swap(&tally->min, min, duration) == min)
			break;
	}
	for (int try = 0; try < EXCHANGE_TRIES; try++) {
		__u64 max = *(volatile __u64 *)&tally->max;

		if (max >= duration || __sync_val_compare_and_swap(&tally->max, max, duration) == max)
			break;
	}
	__sync_fetch_and_add(&tally->sum, duration);
	__sync_fetch_and_add(&tally->count, 1);
	return true;
}
