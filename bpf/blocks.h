// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Puts blocks into a table of live ones and takes them out, and counts what becomes of them. */
#pragma once

#include "bpf/shared_profiles.h"
#include "bpf/tally.h"

__noinline int count(__u32 epoch, __u32 counter, __s64 change)
{
	struct tally *tally = tally_find(OWNER_LEAKS, TALLY_HITS, (__u64)epoch * HEAP_COUNTERS + counter);

	if (tally)
		__sync_fetch_and_add(&tally->count, change);
	else
		count_loss(LOSS_HITS);
	return 0;
}

/* False if it was not there. */
static __always_inline bool remove_block(void *table, const struct block_key *key)
{
	long failure = bpf_map_delete_elem(table, key);
	struct block *stuck = failure && failure != -ENOENT ? bpf_map_lookup_elem(table, key) : NULL;

	if (stuck)
		stuck->time_ns = 0;
	return !failure || stuck;
}

static __always_inline void insert_block(void *table, const struct block_key *key, const struct block *block)
{
	long failure = bpf_map_update_elem(table, key, block, BPF_NOEXIST);
	struct block *former = failure ? bpf_map_lookup_elem(table, key) : NULL;

	if (former && former->time_ns)
		count(key->epoch, HEAP_FREED_UNSEEN, 1);
	if (former)
		*former = *block;
	else if (failure)
		count_loss(LOSS_ALLOCATIONS);
}
