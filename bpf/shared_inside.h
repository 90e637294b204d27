// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What the kernel side and the engine both know about timing a function's calls. A level is a function as it
 * is reached down one chain of calls, and a visit is one call of it.
 */
#pragma once

#include "bpf/shared.h"

/* A level's id is added to OWNER_INSIDE for the stacks where it blocked. */
#define LEVELS_MAX (0xffff - OWNER_INSIDE)
#define LEVELS_DEEPEST 16

/* In the order in which they are played at one address. */
enum inside_role {
	INSIDE_BACK,   /* after a call */
	INSIDE_ENTER,  /* the function's entry */
	INSIDE_CALL,   /* a call or a tail jump */
	INSIDE_LEAVE,  /* a first level's return; lower ones end with the call that led to them */
	INSIDE_ANSWER, /* a callee's return, for a call that has no site after it */
	INSIDE_ROLES,
};

enum inside_flags {
	INSIDE_IS_FIRST = 1 << 0,      /* an entry with no level above it */
	INSIDE_NAMES_CALLERS = 1 << 1, /* an entry whose return addresses the engine wants to know */
	INSIDE_CHECKS_TARGET = 1 << 2, /* an entry that an indirect call must have aimed at */
	INSIDE_ADOPTS = 1 << 3,        /* a call that counts even if the function's entry was not seen */
	INSIDE_ONLY_COUNTS = 1 << 4,   /* a call whose end cannot be seen */
	INSIDE_AFTER_TAIL = 1 << 5,    /* a return in a function that was jumped to */
	INSIDE_IN_CALLER = 1 << 6,     /* a return that is seen after the caller's call */
	INSIDE_HOLDS = 1 << 7,         /* a first level's entry, whose condition only the return can decide */
};

/* A call's number within its level. */
#define CALL_IS_TAIL 0x8000
#define CALL_SELF 0x7fff
#define CALL_CALLERS 0x7ffe
#define CALL_BLOCKED 0x7ffd /* while it is held; the target is a stack */

/* One level's use of a site. */
union inside_hook {
	struct {
		__u16 level;
		__u8 role;
		__u8 flags;
		union {
			struct {
				union {
					__u16 call;     /* at an entry, the parent's */
					__u16 distance; /* with INSIDE_IN_CALLER, from the return address */
				};
				union {
					__u16 parent;
					__s16 frame_offset; /* from the stack pointer to the frame that has ended */
				};
			};
			__u16 plan; /* with INSIDE_IS_FIRST */
		};
	};
	__u64 bits;
};

#define NO_BASE 0xff

/* base + index * scale + offset, where no base means the site's address. */
struct recipe {
	__s64 offset;
	__u8 base;
	__u8 index;
	__u8 scale; /* 0 for no index */
	bool loads;
	bool exists;
};

#define INSIDE_HOOKS 12

/* A frame is known by the stack pointer that it was entered with. */
struct inside_site {
	struct site site;
	union inside_hook hooks[INSIDE_HOOKS];
	struct recipe frame_address; /* at a call: the calling function's, as call-frame information has it */
	struct recipe target;        /* of an indirect call */
	__u8 call_length;
	bool is_stepped;
};

/* The time, and how much of it the thread has spent off the CPU. */
struct moment {
	__u64 ns;
	__u64 waiting_ns;
	__u64 blocked_ns;
	__u64 probes_ns; /* that these probes have taken of the thread */
	__u32 thread;    /* 0 for a goroutine, whose waits the kernel does not see */
};

struct visit {
	struct moment since;  /* its own code resumed or, while it is in a call, that began */
	__u64 return_address; /* 0 if unknown */
	__u64 holder;         /* 0 unless its time is held back: see bpf/inside_held.h */
	__u64 self_ns;        /* so far, without the probes' */
	bool is_in_call;
	bool is_adopted;
};

struct made_call {
	__u64 caller_frame;
	__u64 began_ns;
	__u64 target;
	__u64 return_address;
	__u64 holder; /* the caller's */
	__u16 call;
	__u16 entered_level;
};

struct spent_key {
	__u64 target; /* an address in that process; both are 0 unless the call is indirect */
	__u32 pid;
	__u32 epoch;
	__u32 level;
	__u32 call;
};

struct spent {
	__u64 begun;
	__u64 ended;
	__u64 sum_ns;
	__u64 waiting_ns;
	__u64 blocked_ns;
	__u64 unsplit_ns;
	__u64 probes_ns;  /* the part of the sum that is the probes' own */
	__u64 longest[2]; /* in the last even and odd epoch: that epoch, above the nanoseconds */
	__u64 first_ns;   /* these two say what was mapped at the target */
	__u64 space;
};

#define LONGEST_BITS 48

/* One of a list of counters that wait for their visit to return. */
struct held_time {
	__u64 next; /* the `frame` of the next one's key; 0 after the last */
	struct spent_key key;
	struct spent spent;
};
