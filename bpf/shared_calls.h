// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The table of open calls. */
#pragma once

#include "bpf/shared_records.h"

#define CALLS_MAX 131072

/* Whose an open call is, which decides what is kept for it. */
enum open_kind {
	OPEN_PROBED_CALL,   /* struct call; `link` counts those that share a frame by tail calls */
	OPEN_VISIT,         /* struct visit; for these three, `link` is the level */
	OPEN_CALL_SITE,     /* struct made_call, by the callee's frame */
	OPEN_TAIL_JUMP,     /* likewise */
	OPEN_ALLOCATION,    /* struct allocation */
	OPEN_POSTPONED_HIT, /* struct call: a system call's entry whose values are fetched again at its exit */
	OPEN_SPAN,          /* struct call, without HOOK_ON if it failed its condition */
	OPEN_MARK,          /* struct mark */
	OPEN_HELD_VISIT,    /* struct call: a visit whose return decides whether it counts; `link` is its level */
	OPEN_HELD_TIME,     /* struct held_time, of such a visit */
};

/* The table gives the first two no meaning: they are any values that are the same at both ends of a call. */
struct call_key {
	__u64 frame;    /* the stack pointer at entry; in Go, its depth in the goroutine's stack */
	__u64 scope;    /* the goroutine; for a kernel function, whatever else tells its calls apart */
	__u32 pid : 24; /* the call ends with this process, unless it is 0 */
	__u32 kind : 8;
	__u32 link;
};

enum journal_kind {
	JOURNAL_CALL,
	JOURNAL_SYSCALL,
	JOURNAL_WAIT,
	JOURNAL_SAMPLE,
	JOURNAL_KINDS,
};

/* Names a journal and, with a position, one of its entries. bpf/shared_journal.h has the rest. */
struct journal_key {
	__u64 owner; /* a thread, by the kernel's own id, or a goroutine */
	__u32 pid;   /* 0 for a thread */
	__u32 position;
};

/* These only rise, so what a call adds is the difference between its two ends. */
struct journal_totals {
	__u64 waiting_ns;
	__u64 blocked_ns;
	__u32 entries[JOURNAL_KINDS]; /* whether they were kept or not */
	__u32 calls_begun;
	__u32 switches; /* these three as the kernel counts them */
	__u32 minor_faults;
	__u32 major_faults;
};

/* Where a journal stood at one moment. */
struct journal_mark {
	struct journal_key key; /* its owner is 0 if there is no journal */
	struct journal_totals totals;
};

/* The largest thing that is kept for an open call. Other kinds use the start of the same space. */
struct call {
	__u64 group; /* its id, once the hit has been counted; otherwise 0 */
	__u64 entry_pc;
	union {
		__u64 return_address;
		__u64 depth; /* of a span */
	};
	__u64 entered_pc; /* in link 0 only: the last entry site that the frame has passed */
	__u32 links;      /* likewise */
	union {
		__u32 jumped; /* likewise: a tail jump is on its way to the next entry */
		__u32 charge; /* of a span, to its probe's account */
	};
	__u32 inside_steps; /* a bit for each in() of its condition that an interpreted frame satisfies */
	__u32 has_unread_frames;
	struct journal_mark mark; /* of an explained call's beginning */
	struct event_record event;
};

/* A slot costs a fraction of a hash map's insertion and deletion. */
#define CALL_SLOT_BITS 10
#define CALL_SLOTS (1 << CALL_SLOT_BITS)
#define SLOT_IS_FULL 1
#define SLOT_IS_FILLING 2

struct call_slot {
	__u64 tag;         /* 0, SLOT_IS_FILLING, or a hash of the key with SLOT_IS_FULL */
	__u64 has_spilled; /* at some time, a call of this slot went to the hash map */
	struct call_key key;
	struct call call;
};
