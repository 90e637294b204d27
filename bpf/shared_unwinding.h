// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Unwind rules, files, mappings and frames. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

enum rule_kind {
	RULE_NONE,
	RULE_FROM_SP,
	RULE_FROM_FP,
	RULE_PLT,
	RULE_SIGNAL,
	RULE_OUTERMOST,
	RULE_RARE,
	RULE_LARGE,
	RULE_GOROUTINE, /* Go has called C: as UNWIND_GOROUTINE in symbols/code/unwind_row.h */
};

#define RULE_CFA_OFFSET_MAX ((1 << 26) - 1)

union rule {
	struct {
		__s16 fp_offset;
		__s16 return_offset;
		__u32 kind : 4;
		__u32 unloadable : 1;
		__s32 cfa_offset : 27;
	};
	__u64 bits;
};

#define CHUNK_ROWS 256

struct chunk_key {
	__u32 image;
	__u32 index;
};

/* A short last chunk repeats its last row. */
struct chunk {
	__u32 addresses[CHUNK_ROWS];
	union rule rules[CHUNK_ROWS];
};

/* A file whose rows are in the kernel. The stamp, part of its build id, tells it from a later tenant. */
struct image {
	__u32 chunks;
	__u16 unloadable;
	__u16 is_interpreter;
	__u64 stamp_address; /* 0 if it has none */
	__u64 stamp;
};

/* Device numbers are left out: an overlay shows the engine one and the kernel side another. The vDSO's is all
 * zero. */
struct file_key {
	__u32 inode;
	__u32 size;
};

struct file_image {
	__u64 image;
	__s64 address_less_offset;
};

/* A process's code mappings are rows 0 to count - 1, by address; row MAPPING_COUNT holds the count in `end`.
 */
#define MAPPING_COUNT 0xffffffff

struct mapping_key {
	__u64 space;
	__u64 index;
};

struct mapping {
	__u64 start;
	__u64 end;
	__u64 bias;
	__u64 image;
};

/*
 * A frame is one word: an image's id above the address in that file, so that the same path is the same
 * stack in every process. Return addresses are stored less one. Kernel addresses stand for themselves.
 */
#define FRAME_IMAGE_SHIFT 48
#define FRAME_BY_POINTER (1ULL << 47) /* its caller was found by the frame pointer alone */
#define FRAME_ADDRESS_MASK ((1ULL << 47) - 1)
#define IMAGE_ANONYMOUS 0 /* generated code; the whole word is the process's own address */
#define IMAGE_KERNEL 0xffff
#define FRAME_HIDDEN (~0ULL) /* in the place of a kernel frame that the kernel did not give */

#define KERNEL_FRAMES_MAX 127
#define USER_FRAMES_MAX 320
#ifdef IN_USER_CONTEXT
/* A user probe's stack has no kernel part, and its thread's storage has no room to spare. */
#define FRAMES_MAX USER_FRAMES_MAX
#else
#define FRAMES_MAX (KERNEL_FRAMES_MAX + USER_FRAMES_MAX)
#endif

enum stack_end {
	END_COMPLETE,
	END_TOO_DEEP,
	END_NO_RULE,
	END_UNREADABLE,
	END_NOT_CODE,
	END_FOREIGN,
	END_NEEDS_ENGINE, /* in the kernel only: it becomes a copy */
	END_BEYOND_COPY,  /* in the engine only */
	END_UNKNOWN_FILE,
	END_OTHER_PROCESS,
	END_IN_EXEC,
};

/* Set in the id of a stack that went to the engine as a copy for one hit only. */
#define STACK_ID_COPIED 1
/* With that: the id may be asked for more than once, as a span's is. */
#define STACK_ID_LASTING 2

#define REGISTERS 32

enum caller_use {
	CALLER_UNKNOWN,
	CALLER_IF_NO_RULE, /* at a function's entry */
	CALLER_ALWAYS,     /* at its return, when its own frame is gone */
};

/* Where a walk up a user stack starts. Registers are by DWARF number. */
struct walk_start {
	__u64 registers[REGISTERS];
	__u64 pc;
	__u64 caller_pc;
	__u64 caller_sp;
	__u32 caller_use;
};
