// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The maps' keys and values and the rings' records: all that the kernel side and the engine both know. */
#pragma once

#include "bpf/shared_condition.h"
#include "bpf/shared_spans.h"

#include <linux/types.h>
#include <stdbool.h>

#define COMM_BYTES 16

/* ---- Settings and processes ---- */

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
	__u8 has_goroutine_journals;
	__u8 profile_stride;         /* the CPU profile takes one sample in so many; 0 while it is off */
	__u16 heap_epoch;            /* 0 while leaks are not tracked */
	__u64 waits_from_ns;         /* 0 while blocked time is not measured */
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
	PROCESS_FOLLOWED, /* kernel points fire for it */
	PROCESS_LINKED,   /* user points too: all of its links exist */
};

struct process {
	__u32 state;
	__u32 anchor; /* the thread that its links filter by */
};

/* ---- Tallies ---- */

enum tally_kind {
	TALLY_HITS,     /* item: the pid when results are grouped, or 0 */
	TALLY_UNTESTED, /* hits whose condition needed a value that could not be read */
	TALLY_DURATION, /* item: the bucket */
	TALLY_UNFINISHED,
	TALLY_STACK,          /* item: the stack's id */
	TALLY_VALUE,          /* item: the bucket, negated for a negative value */
	TALLY_HIT_WITH_VALUE, /* both TALLY_HITS and TALLY_VALUE, for the price of one */
	TALLY_UNSUMMED,       /* hits whose value could not go into the histogram */
	TALLY_UNMATCHED,      /* ends that found no span open */
	TALLY_BEGUN_AGAIN,    /* spans whose key began again before they ended */
	TALLY_UNKEYED,        /* beginnings whose key could not be read */
	TALLY_CROWDED_OUT,    /* beginnings for which there was no room */
	TALLY_ELSEWHERE,      /* counted once, if a tracepoint fires outside the target */
};

#define PROFILE_OWNERS 16

/* Probes own the ids below these. */
enum {
	OWNER_PROFILE = 0xf000, /* the first of PROFILE_OWNERS, one for each measure of a whole target */
	OWNER_OFFCPU,
	OWNER_LEAKS,
	OWNER_THREADS,
	OWNER_WAKERS,
	OWNER_JOURNALS, /* has only a cost */
	OWNER_RETURN_PROBE_FLOOR = OWNER_PROFILE + PROFILE_OWNERS,
	OWNER_RETURN_SITE_FLOOR,
	OWNER_INSIDE, /* and all above it */
};

/* CPUs add to different stripes, so that threads do not fight over a cache line. */
#define TALLY_STRIPES 8
#define TALLIES_MAX 262144

struct tally_key {
	__u64 item;
	__u64 group; /* its id, or for a wait its waker's stack; 0 for the whole of the owner */
	__u32 epoch;
	__u16 owner;
	__u8 kind;
	__u8 stripe;
};

struct tally {
	__u64 count;
	__u64 sum;
	union {
		struct {
			__s64 min;
			__s64 max;
		};                     /* of durations and values */
		char comm[COMM_BYTES]; /* of hits that are grouped by process */
		bool frames_sent;      /* of a stack */
	};
};

#define GROUP_KEYS 4
#define GROUPS_MAX 131072

/* The values of a group's key, in its plan's order. A string's is its length. */
struct group {
	__u64 plan;
	__u64 values[GROUP_KEYS];
};

struct group_string_key {
	__u64 group;
	__u64 place;
};

/* 32 buckets for each power of two put a bucket's middle within 1.6% of all that it holds. */
#define BUCKET_BITS 5
#define SLOWEST_CALLS 10
#define PASSING_CALLS 100

struct slowest {
	__u64 durations[SLOWEST_CALLS];
	__u64 passed; /* calls that were explained for passing a condition */
};

/* One hit in this many, at random, is timed. */
#define COST_SAMPLING 32

enum cost_source {
	COST_OF_SITE,
	COST_OF_RETURN_PROBE,
	COST_OF_KERNEL_ENTRY, /* these two by probe */
	COST_OF_KERNEL_RETURN,
	COST_OF_PROFILE, /* by owner */
};

#define COST_SOURCE(kind, id) ((__u32)(kind) << 16 | (id))

struct cost {
	__u64 samples;
	__u64 sum_ns;
};

/* ---- Unwinding ---- */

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
	__u32 unloadable;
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

/* ---- Sites, hooks and plans ---- */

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
	HOOK_DISPENSABLE = 1 << 8, /* on a return that a return probe sees too */
	HOOK_HIST = 1 << 9,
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
	ROLE_REPEATED = 1 << 0,  /* may be reached again in the same call */
	ROLE_ENTRY = 1 << 1,     /* the stack is as at a function's entry, less stack_depth */
	ROLE_OPENS = 1 << 2,     /* the function's returns are watched */
	ROLE_REPEATS = 1 << 3,   /* a jump back to a repeated site */
	ROLE_TAIL_JUMP = 1 << 4, /* hands the open calls on to a function whose returns are watched */
	ROLE_RETURN = 1 << 5,
	ROLE_GOROUTINE = 1 << 6,
	ROLE_HAS_EXITS =
		1 << 7, /* with ROLE_OPENS: its calls are closed at exit sites, by their return address */
};

#define SITE_HOOKS 6
/* After so many calls, an exit site costs more than the calls that it may yet find running are worth. */
#define BUSY_RETURNS 1000

/*
 * One address as one handler sees it. Each handler's row begins with this and its hooks, which are one word
 * each, so that the engine switches one with a single store.
 */
struct site {
	__u16 roles;
	__u16 repeated_site; /* of a jump */
	__u32 stack_depth;   /* these two of an entry: since the function's first instruction */
	__s32 past_entry;
	union {
		__u32 taken_when; /* of a jump: a truth table over the processor's flags */
		__u32 returns;    /* of a return: how often it has closed a call, up to BUSY_RETURNS */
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
	__u64 comm[COMM_BYTES / 8]; /* of a thread */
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

/* ---- Records ---- */

enum record_type {
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_ANCHOR_EXIT,
	RECORD_EXIT,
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

/* ---- Open calls ---- */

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
	__u32 links; /* in link 0 only */
	union {
		__u32 jumped; /* likewise: a tail jump is on its way to the next entry */
		__u32 charge; /* of a span, to its probe's account */
	};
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
