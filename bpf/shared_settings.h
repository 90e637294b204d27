// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the engine tells every program, and the state of each traced process. */
#pragma once

#include "bpf/shared_spans.h"

#include <linux/types.h>
#include <stdbool.h>

#define COMM_BYTES 16

enum loss {
	LOSS_HITS,
	LOSS_STACKS,
	LOSS_EVENTS,
	LOSS_CALLS,
	LOSS_ALLOCATIONS,
	LOSS_SAMPLES,
	LOSS_CHILDREN,
	LOSS_KINDS,
};

/* What the scheduler program is attached for. */
enum scheduler_use {
	SCHEDULER_WAITS = 1 << 0,    /* every wait of the target's threads, by its stack */
	SCHEDULER_CLOCKS = 1 << 1,   /* each thread's time off the CPU, once it has been in a timed function */
	SCHEDULER_WAKERS = 1 << 2,   /* who ends each of those waits */
	SCHEDULER_JOURNALS = 1 << 3, /* the waits within explained calls, and who ends them */
	SCHEDULER_SYSCALLS = 1 << 4, /* the system calls within them */
};

/* A task's name, padded with zeros. */
union task_name {
	char text[COMM_BYTES];
	__u64 words[2];
};

/* The threads that alone count: those with this tid, or else this pid, or else this name. */
struct focus {
	__u64 since_ns; /* 0 while all of the target counts */
	__u32 tid;
	__u32 pid;
	union task_name name;
};

/* Every pid is as probetop's own pid namespace sees it. */
struct settings {
	__u32 self_pid;
	__u32 pid_namespace; /* its inode; 0 for the initial one */
	__u32 page_bytes;
	__u32 results_epoch; /* rises when the results are cleared */
	__u32 tally_epoch;   /* rises at each refresh, when the engine drains the tallies of the former one */
	__u32 mapping_epoch; /* rises when code is mapped over other code */
	__u8 tracing;
	__u8 system_wide;
	__u8 follow_children;
	__u8 by_process;
	__u8 relinking; /* an address may have links of several generations */
	__u8 samples_cost;
	__u8 has_new_costs;
	__u8 has_unfollowed_child; /* which may have inherited breakpoints */
	__u8 scheduler_uses;
	__u8 watches_threads;
	__u8 knows_threads; /* the table of known threads is being kept */
	__u8 has_interpreters;
	__u8 has_goroutine_journals;
	__u8 profile_stride;         /* the CPU profile takes one sample in so many; 0 while it is off */
	__u16 heap_epoch;            /* 0 while leaks are not tracked */
	__u64 waits_from_ns;         /* 0 while blocked time is not measured */
	__u64 clocks_from_ns;        /* when SCHEDULER_CLOCKS was last switched on */
	__u8 groups_are_full;        /* until the engine has made room */
	__u32 group_tallies_allowed; /* before new groups are turned away */
	__u32 group_tallies;         /* the engine takes off those that it deletes */
	__s64 preempt_count_offset;  /* from a CPU's run queue; 0 if unknown */
	__u32 trap_ns[2]; /* on an instruction that is emulated, and on one that is stepped; 0 if unknown */
	struct focus focus;
	__u64 hit_limit;
	__u64 hits_taken __attribute__((aligned(64)));
	__u64 hits_under_way; /* kept only under a limit on hits */
	__u64 lost[LOSS_KINDS];
	struct span_accounts spans __attribute__((aligned(64)));
};

enum process_state {
	PROCESS_HELD,     /* still a copy of probetop; becomes linked when it execs */
	PROCESS_FOLLOWED, /* kernel points fire for it, and the links that are for a whole file */
	PROCESS_LINKED,   /* its own links too: all of them exist */
};

struct process {
	__u32 state;
	__u32 anchor; /* the thread that its links filter by */
};
