// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The part of shared.h that only the measures of a whole target use: blocked threads and heap blocks. */
#pragma once

#include "bpf/shared.h"

/* ---- Blocked threads ---- */

#define WAITS_MAX 131072

/* When a thread left the CPU, with the scheduler's counts for it by then. */
struct departure {
	__u64 left_ns;
	__u64 ran_ns;
	__u64 queued_ns;
	__u64 sleeps; /* this one included */
};

/* Kept by the kernel's own thread id, from leaving the CPU until running again. */
struct wait {
	struct departure since;
	__u64 stack;
};

/* ---- Threads' time ---- */

#define THREADS_SAMPLED_AT_ONCE 8

/* The threads whose stacks the next look is to take, if they are blocked then. */
struct wanted_threads {
	__u32 tids[THREADS_SAMPLED_AT_ONCE];
};

enum thread_state {
	THREAD_RUNNING,
	THREAD_WAITING, /* for a CPU */
	THREAD_BLOCKED,
};

/* How much of a sampled stack was read before its thread ran again. */
enum stack_part {
	STACK_PART_NONE,
	STACK_PART_KERNEL,
	STACK_PART_ALL,
};

/* What the scheduler has counted for a thread since it began. */
struct thread_record {
	__u32 type;
	__u32 pid;
	__u32 tid;
	__u8 state;
	__u8 has_user_stack;
	__u8 counts_waiting; /* the kernel was built to */
	__u8 stack_part;
	union task_name name;
	__u64 time_ns;
	__u64 started_ns;
	__u64 running_ns;
	__u64 waiting_ns; /* without a wait that is under way */
	__u64 sleeps;
	__u64 switches;
	__u64 stack; /* the id of a sample; or 0 */
};

/* ---- Heap blocks ---- */

#define BLOCKS_MAX (1 << 21)
#define SLAB_OBJECTS_MAX (1 << 19)

enum heap_roles {
	HEAP_FREES = 1 << 0,
	HEAP_ALLOCATES = 1 << 1,
	HEAP_HAS_COUNT = 1 << 2,     /* the size is that of one element */
	HEAP_STORES_RESULT = 1 << 3, /* through a pointer, and returns an error number */
	HEAP_IS_STRING = 1 << 4,     /* the size is that of the string in the new block */
	HEAP_ALWAYS_FREES = 1 << 5,  /* even when it fails */
	HEAP_IN_PLACE = 1 << 6,      /* returns the size that the same block has now */
	HEAP_UNLESS_GIVEN = 1 << 7,  /* allocates nothing if the caller brings a buffer */
	HEAP_FREES_MANY = 1 << 8,    /* without saying which blocks */
};

/* What an allocator function does, at its entry. Registers are by DWARF number. */
union heap_hook {
	struct {
		__u16 roles;
		__u8 block_register; /* the block to free, where the result is stored, or the caller's buffer */
		__u8 size_register;
		__u8 count_register;
	};
	__u64 bits;
};

struct heap_site {
	struct site site;
	union heap_hook hook;
	bool has_served; /* set by the kernel side */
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
