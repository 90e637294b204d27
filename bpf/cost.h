// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Times a sample of the hits, from which the engine works out what each probe costs. */
#pragma once

#include "bpf/tally.h"

/* A hit that takes longer was preempted, and that time is not the probe's. */
#define COST_SAMPLE_MAX_NS 200000

/* The time, if this hit is to be a sample; otherwise 0. */
static __always_inline __u64 cost_begin(const struct settings *current)
{
	return current->samples_cost && bpf_get_prandom_u32() % COST_SAMPLING == 0 ? bpf_ktime_get_ns() : 0;
}

/* The same without calling the kernel, given any word that is the caller's own. */
static __always_inline __u64 cost_begin_by(const struct settings *current, __u64 *dice)
{
	*dice = *dice * 6364136223846793005ULL + 1442695040888963407ULL;
	return current->samples_cost && (*dice >> 32) % COST_SAMPLING == 0 ? bpf_ktime_get_ns() : 0;
}

__noinline int cost_record(__u32 source, __u64 began_ns)
{
	__u64 spent_ns = hit_spent_ns(began_ns);
	struct settings *current = settings_get();
	struct cost *cost = bpf_map_lookup_elem(&costs, &source);

	if (!cost) {
		bpf_map_update_elem(&costs, &source, &(struct cost){}, BPF_NOEXIST);
		cost = bpf_map_lookup_elem(&costs, &source);
	}
	if (!cost || !current)
		return 0;
	__sync_fetch_and_add(&cost->samples, 1);
	__sync_fetch_and_add(&cost->sum_ns, spent_ns < COST_SAMPLE_MAX_NS ? spent_ns : COST_SAMPLE_MAX_NS);
	if (!current->has_new_costs)
		current->has_new_costs = true;
	return 0;
}

static __always_inline void cost_end(__u64 began_ns, enum cost_source kind, __u32 id)
{
	if (began_ns)
		cost_record(COST_SOURCE(kind, id), began_ns);
}
