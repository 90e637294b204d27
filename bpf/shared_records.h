// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What programs send to the engine through rings. */
#pragma once

#include "bpf/shared_interpreters.h"
#include "bpf/shared_sites.h"
#include "bpf/shared_unwinding.h"

enum record_type {
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_ANCHOR_EXIT,
	RECORD_EXIT,
	RECORD_JOIN, /* a process has come into the target's cgroup, and not by a member's fork */
	RECORD_LEAVE,
	RECORD_STACK,
	RECORD_STACK_COPY,
	RECORD_SIDE_COPY, /* a copy_record of other memory that the next RECORD_STACK_COPY with its id needs */
	RECORD_MAPPING,
	RECORD_CREDIT,
	RECORD_EVENT,
	RECORD_SLOW_CALL,
	RECORD_BLOCK_STACK,
	RECORD_THREAD_EXIT,
	RECORD_BUSY_PROBE,
	RECORD_EXPLANATION,
	RECORD_JOURNAL_ENTRY,
	RECORD_CODE,
	RECORD_TYPES,
};

struct busy_record {
	__u32 type;
	__u32 probe;
};

struct process_record {
	__u32 type;
	__u32 pid;
	__u64 time_ns;
	__u32 detail; /* the parent; whether another thread than the main one execs; the wait status */
};

/* Why a stack is kept apart from the same one in other processes. */
enum stack_grouping {
	GROUPED_ON_MACHINE = 1 << 0, /* the target is the machine, whose graphs join processes of one name */
	GROUPED_ON_REQUEST = 1 << 1,
};

/* What goes with the stack of a thread, or of an interrupt, as it wakes another thread. */
struct wake_up {
	__u64 futex; /* the address that the other one waits on; or 0 */
	__u32 futex_pid;
	__u32 is_interrupt;
};

/* Cut after its last frame. */
struct stack_record {
	__u32 type;
	__u32 pid;
	__u64 id;
	__u16 depth;
	__u8 end;
	__u8 by_process; /* enum stack_grouping */
	__u8 is_sample;
	char comm[COMM_BYTES];
	union task_name thread; /* empty unless the stack is a wait, or a waker's */
	struct wake_up wake_up;
	__u64 frames[FRAMES_MAX];
};

#define COPY_PIECE 4096
#define COPY_PIECES_MAX 32
#define COPY_SWAPPED_MAX 8

/* A return address that a return probe replaced. */
struct swapped_return {
	__u64 sp;
	__u64 address;
};

/* Follows a stack_record with the same id, which holds the frames that the kernel side did find. */
struct copy_record {
	__u32 type;
	__u32 pid;
	__u64 id;
	__u64 time_ns;
	__u64 space;
	__u64 program;
	struct walk_start start;
	__u64 trampoline;
	struct swapped_return swapped[COPY_SWAPPED_MAX];
	__u64 base;
	__u32 length;
	__u32 unread_pieces; /* a bit for each; pieces end on page boundaries */
	__u8 bytes[];
};

#define NAME_BYTES 256
#define PATH_BYTES 1024

struct mapping_record {
	__u32 type;
	__u32 pid;
	__u64 time_ns;
	__u64 space;
	__u64 start;
	__u64 end;
	__u64 offset;
	__u64 inode;
	__u32 device; /* as the kernel packs it */
	__u32 length;
	char names[PATH_BYTES]; /* the parts of the path from the last to the first, each ending in NUL */
};

/* What would have been added to a stack's tally, had the stack not been a copy. */
struct credit_record {
	__u32 type;
	struct tally_key key;
	__u64 weight;
};

enum event_kind {
	EVENT_IS_INSTANT,
	EVENT_IS_RETURN,
	EVENT_IS_UNFINISHED,
	EVENT_IS_STRAY_RETURN,
};

/* Cut after its last value or, if its plan has strings, followed by their slots. */
struct event_record {
	__u32 type;
	__u32 pid;
	__u32 tid;
	__u16 cpu;
	__u16 kind;
	union hook hook;
	__u64 time_ns;
	__u64 duration_ns;
	__u64 stack; /* a slow call's, or that of a span's beginning */
	char comm[COMM_BYTES];
	__u64 failed;              /* a bit for each value */
	__u64 values[PLAN_VALUES]; /* a string's is its length, a failed one's the address */
};

struct group_string {
	char bytes[STRING_SLOT];
};

struct strings {
	char slots[PLAN_STRINGS][STRING_SLOT];
	__u64 used; /* how many of them */
};
