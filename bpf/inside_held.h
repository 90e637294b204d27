// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Holds back the time of a visit whose condition needs its result or its duration, and that of the levels
 * below it. The visit's values and a list of counters wait in the table of open calls until it returns.
 */
#pragma once

#include "bpf/calls.h"
#include "bpf/shared_inside.h"

#define HOLDER_LEVEL_BITS 16

/* Whose time is being held. */
struct holder {
	__u64 visit; /* a first level's frame, above that level; 0 if nothing is held */
	__u64 goroutine;
	__u32 pid;
};

static __always_inline __u64 holder_of(__u64 frame, __u32 level)
{
	return frame << HOLDER_LEVEL_BITS | level;
}

static __always_inline struct call_key held_key(const struct holder *holder, __u64 frame, enum open_kind kind)
{
	return (struct call_key){frame, holder->goroutine, holder->pid, kind,
	                         holder->visit % (1 << HOLDER_LEVEL_BITS)};
}

/* Its `group` leads to the first of its counters. */
static __always_inline struct call *held_visit(const struct holder *holder)
{
	struct call_key key = held_key(holder, holder->visit, OPEN_HELD_VISIT);

	return call_find(&key);
}

/* The held counter for a call, which is made if need be. NULL if there is no room. */
static __noinline struct held_time *held_time_for(const struct holder *holder, __u32 level, __u32 call,
                                                  __u64 target)
{
	struct call_key key =
		held_key(holder, mix(mix(holder->visit, (__u64)level << 32 | call), target) | 1, OPEN_HELD_TIME);
	struct held_time *held = call_find(&key);

	if (held)
		return held;

	struct call *visit = held_visit(holder);

	if (!visit || !call_insert(&key, &visit->group, sizeof(visit->group)))
		return NULL;
	visit->group = key.frame;
	held = call_find(&key);
	if (held) {
		held->key = (struct spent_key){.target = target, .level = level, .call = call};
		__builtin_memset(&held->spent, 0, sizeof(held->spent));
	}
	return held;
}
