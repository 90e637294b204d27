// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The part of shared.h that only the measures of a whole target use: blocked threads and heap blocks. */
#pragma once

#include "bpf/shared.h"

/* ---- Blocked threads ---- */

#define WAITS_MAX 131072

/* Kept by the kernel's own thread id, from leaving the CPU until running again. */
struct wait {
	__u64 since_ns;
	__u64 stack;
};

/* ---- Heap blocks ---- */

#define BLOCKS_MAX (1 << 21)
#define HEAP_SITES_MAX 4096

enum heap_roles {
	HEAP_FREES = 1 << 0,
	HEAP_ALLOCATES = 1 << 1,
	HEAP_RETURNS = 1 << 2,
	HEAP_HAS_COUNT = 1 << 3,     /* the size is that of one element */
	HEAP_STORES_RESULT = 1 << 4, /* through a pointer, and returns an error number */
	HEAP_IS_STRING = 1 << 5,     /* the size is that of the string in the new block */
	HEAP_ALWAYS_FREES = 1 << 6,  /* even when it fails */
	HEAP_IN_PLACE = 1 << 7,      /* returns the size that the same block has now */
	HEAP_UNLESS_GIVEN = 1 << 8,  /* allocates nothing if the caller brings a buffer */
	HEAP_FREES_MANY = 1 << 9,    /* without saying which blocks */
};

/* What an address in an allocator is for. Registers are by DWARF number. */
struct heap_site {
	__u16 roles;
	__u8 block_register; /* the block to free, where the result is stored, or the caller's buffer */
	__u8 size_register;
	__u8 count_register;
	__u8 result_register;
	__u8 has_served; /* set by the kernel side */
	__u32 stack_depth;
	__s64 past_entry;
};

/* A forked child has a heap of its own, and so has each program that a process runs. */
struct block_key {
	__u64 address;
	__u32 pid;
	__u16 exec_id;
	__u16 epoch;
};

#define STACK_ID_LOST 0

struct block {
	__u64 size;
	__u64 stack;
	__u64 time_ns; /* 0 if it has been freed, but could not be deleted */
};

/* The items of OWNER_LEAKS' tallies, above which stands the epoch. */
enum heap_counter {
	HEAP_ALLOCATIONS,
	HEAP_FREED,
	HEAP_FREED_OLDER,
	HEAP_FREED_UNSEEN, /* its address was handed out again */
	HEAP_MASS_FREES,   /* calls that freed a whole heap */
	HEAP_COUNTERS,
};

/* Says that a block refers to a stack that was sent as a copy. */
struct block_stack_record {
	__u32 type;
	__u64 id;
};
