// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sites, their hooks, and the plans for fetching values. */
#pragma once

#include "bpf/shared_condition.h"
#include "bpf/shared_spans.h"
#include "bpf/shared_tallies.h"

/* A link's cookie: the site, the process that the link is for (0: all) and the link's generation. */
#define COOKIE_SITE_BITS 16
#define COOKIE_PID_BITS 23
#define COOKIE_GENERATION_SHIFT (COOKIE_SITE_BITS + COOKIE_PID_BITS)
#define SITES_MAX (1 << COOKIE_SITE_BITS)
#define CALIBRATION_SITES 3 /* the last ones */

enum hook_flags {
	HOOK_ON = 1 << 0,
	HOOK_STACKS = 1 << 1,
	HOOK_LATENCY = 1 << 2,
	HOOK_EVENTS = 1 << 3,
	HOOK_OPENS_CALL = 1 << 4,       /* its return is watched for */
	HOOK_COUNTS_AT_RETURN = 1 << 5, /* a return probe, or a condition that only the return decides */
	HOOK_STRAY_RETURN = 1 << 6,     /* on a return: reports calls that were running before the probe was */
	HOOK_HAS_STRINGS = 1 << 7,
	HOOK_HAS_SPARE_EXITS = 1 << 8, /* once its function is busy, its returns can be seen more cheaply */
	HOOK_HIST = 1 << 9,
	HOOK_ENDS_IN_CALLER = 1 << 10, /* its function's exits have no probes */
	HOOK_BEGINS = 1 << 11,         /* a span; with HOOK_OPENS_CALL, when the function returns */
	HOOK_ENDS = 1 << 12,           /* likewise */
	HOOK_MARKS = 1 << 13,          /* the function of an in(); without HOOK_OPENS_CALL, a catch */
	HOOK_PAIRS_ANYWHERE = 1 << 14, /* the span's key is the whole machine's, and any task may end it */
	HOOK_IN_GO = 1 << 14,          /* instead, where there is no key: the goroutine stands for the thread */
	HOOK_PARTS = HOOK_BEGINS | HOOK_ENDS | HOOK_MARKS,
	HOOK_IN_REGISTERS =
		1 << 15, /* it has no condition, and its one key and its histogram's value are registers */
	HOOK_EXPLAINS = 1 << 16,           /* its thread keeps a journal, which is sent with a slow call */
	HOOK_EXPLAINS_PASSING = 1 << 17,   /* and with any other, since they have passed a condition */
	HOOK_EXPLAINS_GOROUTINE = 1 << 18, /* the journal is the goroutine's */
	HOOK_BENEATH = 1 << 19,            /* its calls go into the journal, if one is open */
	HOOK_ONLY_BENEATH = 1 << 20,       /* and are not followed otherwise */
	HOOK_ASKS_FOR_FRAMES = 1 << 21, /* its plan has in() or `caller`, which interpreted frames can answer */
};

/* One probe's use of a site. */
union hook {
	struct {
		__u16 probe;
		__u16 plan; /* 0: no values and no condition */
		__u32 flags;
	};
	__u64 bits;
};

/* What an instruction is to the function that it stands for. */
enum site_roles {
	ROLE_REPEATED = 1 << 0, /* may be reached again in the same call */
	ROLE_ENTRY = 1 << 1,    /* the stack is as at a function's entry, less stack_depth */
	ROLE_OPENS = 1 << 2,    /* the function's returns are watched */
	ROLE_REPEATS = 1 << 3,  /* a jump back to a repeated site */
	ROLE_GOROUTINE = 1 << 4,
	ROLE_HAS_EXITS = 1 << 5,     /* with ROLE_OPENS: its calls are closed at sites, by their return address */
	ROLE_CHECKS_CALLER = 1 << 6, /* with that: only direct calls are expected */
	/* The rest are played in this order. */
	ROLE_AFTER_CALL = 1 << 7,
	ROLE_BYPASS = 1 << 8,
	ROLE_TAIL_JUMP = 1 << 9, /* hands the open calls on to a function whose returns are watched */
	ROLE_RETURN = 1 << 10,
	ROLE_EXIT_IF_TAKEN = 1 << 11,
	ROLE_EXIT_UNLESS_TAKEN = 1 << 12,
};

/* Those by which a site closes calls, and those that have a struct stand_in. */
#define ROLES_OF_RETURNS (ROLE_AFTER_CALL | ROLE_RETURN | ROLE_EXIT_IF_TAKEN | ROLE_EXIT_UNLESS_TAKEN)
#define ROLES_OF_STAND_INS (ROLE_AFTER_CALL | ROLE_BYPASS | ROLE_EXIT_IF_TAKEN | ROLE_EXIT_UNLESS_TAKEN)

#define SITE_HOOKS 6
/* Each time a return has closed so many more calls, the engine hears of the probes that have spare exits. */
#define BUSY_RETURNS 1000

/*
 * One address as one handler sees it. Each handler's row begins with this and its hooks, which are one word
 * each, so that the engine switches one with a single store.
 */
struct site {
	__u16 roles;
	__u16 repeated_site; /* of a jump */
	__u16 stack_depth;   /* these two of an entry: since the function's first instruction */
	__s16 past_entry;
	__u32 retried_when; /* of Go's stack check: when it is taken, and the function will start again */
	union {
		__u32 taken_when; /* of a jump: a truth table over the processor's flags */
		__u32 returns;    /* of a return: how often it has closed a call */
	};
};

struct probe_site {
	struct site site;
	union hook hooks[SITE_HOOKS];
};

/* The rows of all handlers, by id. A row that is longer than SITE_BYTES takes up several ids. */
#define SITE_BYTES 64

struct site_rows {
	__u8 bytes[SITES_MAX][SITE_BYTES];
};

#define PLAN_VALUES 16
#define PLAN_STRINGS 5 /* four, and `comm` */
#define FETCH_LOADS 5
#define STRING_BYTES 256
#define STRING_SLOT (STRING_BYTES + 8) /* room to see that a string goes on */

enum fetch_base {
	FETCH_NOTHING,
	FETCH_ZERO,
	FETCH_REGISTER,
	FETCH_SITE,
	FETCH_RECORD,
	FETCH_TASK,
	FETCH_BUILTIN,
};

enum fetch_builtin {
	FETCH_PID,
	FETCH_TID,
	FETCH_COMM,
	FETCH_DURATION,
	FETCH_CPU,
	FETCH_UID,
	FETCH_PPID,
	FETCH_THREAD,
	FETCH_CGROUP,
	FETCH_CALLER, /* an ordinary fetch of the return address, with FETCH_NOTE_CALLER */
	FETCH_ERRNO,
};

/* What the offsets of FETCH_ERRNO are. */
enum {
	ERRNO_ANCHOR_SLOT,
	ERRNO_STAMP_AT,
	ERRNO_STAMP,
	ERRNO_OFFSET_SLOT,
	ERRNO_OFFSET
};

enum fetch_step {
	FETCH_AS_IT_IS,
	FETCH_ERROR_OF_RESULT,
	FETCH_SWAP_BYTES,
	FETCH_IS_EQUAL,
	FETCH_IS_UNEQUAL,
	FETCH_NOTE_CALLER,
	FETCH_NOTE_ADDRESS,
};

#define NOTES_MAX 65536
#define NOTE_ADDRESS_BITS 48

enum note_kind {
	NOTE_THREAD,
	NOTE_ADDRESS,
};

struct note_key {
	__u64 number;
	__u64 kind;
};

/* What the engine needs to name a number, perhaps when its thread or process has gone. */
struct note {
	__u64 pid;
	__u64 time_ns;
	union {
		__u64 comm[COMM_BYTES / 8]; /* of a thread */
		struct {
			__u64 native;
			__u64 interpreted; /* a frame word; if it is 0, the number itself is the native one */
		} callers;
	};
};

enum fetch_flags {
	FETCH_SIGNED = 1 << 0,
	FETCH_STRING = 1 << 1,
	FETCH_RECORD_OFFSET = 1 << 2,
	FETCH_AT_RETURN = 1 << 3,
	FETCH_MAY_BE_INT = 1 << 4,
};

enum fetch_string_layout {
	FETCH_STRING_PLAIN,
	FETCH_STRING_FLAG_FIRST,
	FETCH_STRING_FLAG_LAST,
	FETCH_STRING_BYTES,
	FETCH_STRING_TWO_WORDS,
	FETCH_STRING_ARGV,
};

/* As symbols/values/values.h describes it. */
struct fetch {
	__u8 base;
	__u8 base_register;
	__u8 index_register;
	__u8 index_scale;
	__u8 loads;
	__u8 size;
	__u8 shift;
	__u8 bits;
	__u8 flags;
	__u8 string_slot;
	__u8 length_value;
	__u8 string_layout;
	__u16 string_limit;
	__u8 builtin;
	__u8 step;
	__u8 starts_at_entry;
	__u8 entry_loads;
	__u64 operand;
	__s64 offsets[FETCH_LOADS + 1];
};

struct plan {
	__u32 values;
	__u32 strings;
	__u8 keys; /* how many values its hits are grouped by */
	__u8 key[GROUP_KEYS];
	__u8 hist; /* the value that HOOK_HIST is for */
	struct pairing pairing;
	struct fetch fetch[PLAN_VALUES];
	struct condition condition;
};
