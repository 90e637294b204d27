// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What the kernel side and the engine both know about explained calls. While a thread is inside one, what
 * happens to it goes into its journal. At the return, the entries since the call began are sent or dropped.
 */
#pragma once

#include "bpf/shared_profiles.h"

#define JOURNALS_MAX 32768
/* Of all journals together. */
#define JOURNAL_ENTRIES_MAX 65536
/* One journal is a ring of so many entries. */
#define JOURNAL_LENGTH 4096

/*
 * A call keeps its first so many entries of each kind. Beyond them it keeps only long ones, and failures. The
 * rest of its waits, samples and system calls are added up by stack or by number, in so many sums.
 */
#define JOURNAL_SUMS 24
#define JOURNAL_CALLS_FREE 2048
#define JOURNAL_SAMPLES_FREE 1024
#define JOURNAL_OTHERS_FREE 256
#define JOURNAL_FAILURES_FREE 128
/* An entry is long if it takes this part of the call so far. */
#define JOURNAL_LONG_PART 64

/* In a wait's tally, in place of the waker's stack. */
#define WAKER_UNKNOWN (~0ULL)

struct waker {
	__u64 stack; /* 0 if unknown */
	__u32 pid;
	__u32 tid;
};

/* The last wake-up of a thread. */
struct waking {
	struct waker waker;
	__u32 sleeps;     /* how often that thread had blocked */
	__u32 was_on_cpu; /* so this wait may not have been among those yet */
};

/* One stretch off the CPU. */
struct journal_wait {
	__u64 left_ns;
	__u64 woken_ns; /* the same as left_ns if it was preempted; 0 until it is woken */
	__u64 regained_ns;
	__u64 stack;
	struct waker waker;
	union task_name rival; /* what had the CPU while it waited for that; empty if nothing did */
	__u32 rival_tid;
};

/* The number of a 32-bit system call, which means another one than its 64-bit namesake. */
#define JOURNAL_SYSCALL_COMPAT 0xffffffff

struct journal_syscall {
	__u64 entered_ns;
	__u64 left_ns;
	__s64 result;
	__u32 number;
};

struct journal_sample {
	__u64 time_ns;
	__u64 stack;
};

struct journal_sum {
	__u64 identity; /* a stack, or a system call's number */
	__u64 first_ns;
	__u64 sum_ns; /* of waits, the time blocked */
	__u64 waiting_ns;
	__u32 count;
	__u32 errors;
};

struct journal_entry {
	__u32 kind;
	__u16 in_interrupt;
	__u16 is_sum;
	union {
		struct journal_sum sum;
		struct journal_wait wait;
		struct journal_syscall syscall;
		struct journal_sample sample;
		struct event_record call;
	};
};

struct journal {
	struct journal_key key;       /* its position is that of the next entry */
	struct journal_totals totals; /* without the kernel's own counts */
	__s32 open;                   /* explained calls */
	__u32 has_strings;

	/* Since the latest of those began. */
	__u64 began_ns;
	__u32 kept[JOURNAL_KINDS];
	__u32 sums;
	__u32 sum_places[JOURNAL_SUMS]; /* a hash of each one's identity, plus its position */

	struct journal_syscall syscall; /* under way, if it has been entered */
	struct journal_wait wait;       /* under way, if the CPU has been left */
	struct departure departure;     /* of that wait */
};

/* Tells the records of one explained call from those of all others. */
struct explained_id {
	__u64 time_ns;
	__u32 tid;
	__u32 probe;
};

enum journal_fate {
	JOURNAL_IS_WHOLE,
	JOURNAL_IS_MISSING,  /* there was no room for one */
	JOURNAL_IS_ANOTHERS, /* the call began on another thread */
};

/* Comes before the call's entries, which come before its RECORD_SLOW_CALL. */
struct explanation_record {
	__u32 type;
	__u16 fate;
	__u16 in_interrupt;
	struct explained_id id;
	struct journal_mark begin;
	struct journal_mark end;
};

/* Cut after what its kind needs. A call's strings follow it. */
struct entry_record {
	__u32 type;
	struct explained_id id;
	struct journal_entry entry;
};
