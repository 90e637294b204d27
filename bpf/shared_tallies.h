// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The counters that programs add to and the engine drains. */
#pragma once

#include "bpf/shared_settings.h"

enum tally_kind {
	TALLY_HITS,     /* item: the pid when results are grouped, or 0 */
	TALLY_UNTESTED, /* hits whose condition needed a value that could not be read */
	TALLY_DURATION, /* item: the bucket */
	TALLY_UNFINISHED,
	TALLY_STACK,          /* item: the stack's id */
	TALLY_VALUE,          /* item: the bucket, negated for a negative value */
	TALLY_HIT_WITH_VALUE, /* both TALLY_HITS and TALLY_VALUE, for the price of one */
	TALLY_UNSUMMED,       /* hits whose value could not go into the histogram */
	TALLY_UNMATCHED,      /* ends that found no span open */
	TALLY_BEGUN_AGAIN,    /* spans whose key began again before they ended */
	TALLY_UNKEYED,        /* beginnings whose key could not be read */
	TALLY_CROWDED_OUT,    /* beginnings for which there was no room */
	TALLY_ELSEWHERE,      /* counted once, if a tracepoint fires outside the target */
	TALLY_CUT_SHORT,      /* calls that the engine gave up waiting for, after their slice of time */
};

#define PROFILE_OWNERS 16

/* Probes own the ids below these. */
enum {
	OWNER_PROFILE = 0xf000, /* the first of PROFILE_OWNERS, one for each measure of a whole target */
	OWNER_OFFCPU,
	OWNER_LEAKS,
	OWNER_THREADS,
	OWNER_WAKERS,
	OWNER_JOURNALS, /* has only a cost */
	OWNER_RETURN_PROBE_FLOOR = OWNER_PROFILE + PROFILE_OWNERS,
	OWNER_RETURN_SITE_FLOOR,
	OWNER_INSIDE, /* and all above it */
};

/* CPUs add to different stripes, so that threads do not fight over a cache line. */
#define TALLY_STRIPES 8
#define TALLIES_MAX 262144

struct tally_key {
	__u64 item;
	__u64 group; /* its id, or for a wait its waker's stack; 0 for the whole of the owner */
	__u32 epoch;
	__u16 owner;
	__u8 kind;
	__u8 stripe;
};

struct tally {
	__u64 count;
	__u64 sum;
	union {
		struct {
			__s64 min;
			__s64 max;
		};                     /* of durations and values */
		char comm[COMM_BYTES]; /* of hits that are grouped by process */
		bool frames_sent;      /* of a stack */
	};
};

#define GROUP_KEYS 4
#define GROUPS_MAX 131072

/* The values of a group's key, in its plan's order. A string's is its length. */
struct group {
	__u64 plan;
	__u64 values[GROUP_KEYS];
};

struct group_string_key {
	__u64 group;
	__u64 place;
};

/* 32 buckets for each power of two put a bucket's middle within 1.6% of all that it holds. */
#define BUCKET_BITS 5
#define SLOWEST_CALLS 10
#define PASSING_CALLS 100

struct slowest {
	__u64 durations[SLOWEST_CALLS];
	__u64 passed; /* calls that were explained for passing a condition */
};

/* One hit in this many, at random, is timed. */
#define COST_SAMPLING 32

enum cost_source {
	COST_OF_SITE,
	COST_OF_RETURN_PROBE,
	COST_OF_KERNEL_ENTRY, /* these two by probe */
	COST_OF_KERNEL_RETURN,
	COST_OF_PROFILE, /* by owner */
};

#define COST_SOURCE(kind, id) ((__u32)(kind) << 16 | (id))

struct cost {
	__u64 samples;
	__u64 sum_ns;
};
