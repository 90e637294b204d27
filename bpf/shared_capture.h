// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the basic tier's one program is asked to copy out at a hit, and the records that it writes. */
#pragma once

#include "bpf/shared_sites.h"

enum capture_kind {
	CAPTURE_NONE,
	CAPTURE_SITE,
	CAPTURE_HEAP_SITE,
	CAPTURE_KPROBE,
	CAPTURE_KRETPROBE,
	CAPTURE_TRACEPOINT,
	CAPTURE_SAMPLE,
	/* Tracepoints that keep the set of traced threads in step. */
	CAPTURE_NEW_TASK,
	CAPTURE_EXEC,
	CAPTURE_EXIT,
	CAPTURE_TASK_GONE,
	CAPTURE_KINDS,
};

#define CAPTURE_IS_SITE(kind) ((kind) == CAPTURE_SITE || (kind) == CAPTURE_HEAP_SITE)

/* Old kernels have no attach cookies. Each link gets a copy of the program, with these two numbers replaced.
 */
#define CAPTURE_COOKIE_MARK 0x70726f6265746f31
#define CAPTURE_ROW_MARK 0x70726f6265746f32

#define CAPTURE_ROWS_MAX 16384
#define CAPTURE_RINGS_MAX 8192
#define CAPTURE_RING(cpu, is_for_task_changes) (2 * (cpu) + (is_for_task_changes))
/* With a site, it names a row in the engine; with a row's index, it takes the place of CAPTURE_ROW_MARK. */
#define CAPTURE_ROW(kind, site) ((__u64)(kind) << 32 | (site))
/* A change of tasks has, for its cookie, the offsets of its row's task_fields. */
#define TASK_COOKIE(fields) ((__u64)(fields)[0] << 32 | (__u64)(fields)[1] << 48)
#define TASK_COOKIE_FIELD(cookie, index) ((__u16)((cookie) >> (32 + 16 * (index))))
#define CAPTURE_CHAINS 8
#define CAPTURE_CONTEXT_BYTES 272
#define CAPTURE_RED_ZONE 128
#define CAPTURE_NO_REGISTER 0xffff

enum chain_flags {
	CHAIN_FROM_RECORD = 1 << 0,
	CHAIN_INTO_RECORD = 1 << 1, /* its last load gives an offset in the record */
	CHAIN_ENDS_IN_TEXT = 1 << 2,
};

/* The loads of a struct fetch. Registers are offsets in the program's context. */
struct capture_chain {
	__u16 base;
	__u16 index;
	__u8 scale;
	__u8 loads;
	__u8 last_size;
	__u8 flags;
	__s64 offsets[FETCH_LOADS + 1];
};

enum capture_flags {
	CAPTURE_STACK = 1 << 0,
	CAPTURE_ANY_TASK = 1 << 1,
	CAPTURE_OPENS_CALL = 1 << 2, /* its time is taken last, so that the copying is no part of the call */
	CAPTURE_FOLLOWS_CHILDREN = 1 << 3,
};

struct capture_row {
	__u32 flags;
	__u32 spared_pid;
	__u32 loss; /* what a hit that finds no room counts as */
	__u32 chains;
	__u32 stack_depth;
	__u16 task_fields[2]; /* as in struct kernel_site. For a new task: its id, and the flags of its clone */
	struct capture_chain chain[CAPTURE_CHAINS];
};

struct capture_losses {
	__u64 lost[LOSS_KINDS];
};

/* The lost hits that may have ended a call or freed a block. */
#define CAPTURE_GAPS(losses)                                                                                 \
	((losses)->lost[LOSS_HITS] + (losses)->lost[LOSS_CALLS] + (losses)->lost[LOSS_ALLOCATIONS])

enum capture_part {
	CAPTURED_STACK,
	CAPTURED_MEMORY,
	CAPTURED_HIT, /* comes after the hit's other parts */
};

/* All parts of one hit have the same time and thread. */
struct capture_header {
	__u64 time_ns;
	__u32 tid;
	__u32 part;
};

/* perf adds the kernel's frames, the user registers and the top of the user stack. */
struct captured_stack {
	struct capture_header header;
	__u8 red_zone[CAPTURE_RED_ZONE];
};

struct captured_memory {
	struct capture_header header;
	__u64 addresses[FETCH_LOADS + 1];
	__u64 words[FETCH_LOADS];
	__u8 sizes[8]; /* of the words; 0 for one that was not read */
	__u64 text_length;
	char text[STRING_SLOT];
};

struct captured_hit {
	struct capture_header header;
	__u64 cookie;
	__u64 clock_ns;
	__u64 gaps; /* CAPTURE_GAPS() by then */
	__u64 cgroup;
	__u64 context_address;
	__u64 tops[2]; /* at a site: the words at the stack pointer, and `stack_depth` above it */
	__u32 spent_ns;
	__u32 pid;
	__u32 uid;
	__u16 cpu;
	__u16 stack_depth;
	__u16 kind;
	__u16 context_length;
	__u16 unread_tops;
	__u16 flags; /* its row's */
	char comm[COMM_BYTES];
	__u64 context[CAPTURE_CONTEXT_BYTES / 8]; /* the registers, or the start of a tracepoint's record */
};
