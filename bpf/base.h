// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What every program starts from: the shared maps, and who the current task is.
 * The engine gives all objects the same map for the same name, unless the name starts with `own_`.
 *
 * Functions that are not static are so on purpose: the verifier checks them once, apart from their callers.
 * Linux 6.1 allows a chain of calls 8 frames, those of bpf_loop()'s callbacks included, and 512 bytes of
 * stack.
 */
#pragma once

/* The basic tier compiles the handlers into the engine, and has a platform of its own. */
#ifdef __bpf__
#include "bpf/platform.h"
#endif

#include "bpf/kernel_types.h"
#include "bpf/shared.h"

#include PROCESSOR_HEADER

/* Keeps the compiler from moving a bounds check to a copy that the verifier does not connect with it. */
#define PIN(variable) asm volatile("" : "+r"(variable))

/*
 * The same number, of which the compiler then knows nothing. A callback that returns a global function's
 * truth value needs it: a new clang knows that to be 0 or 1 and drops the test, but the verifier does not.
 */
static __always_inline __u64 opaque(__u64 number)
{
	PIN(number);
	return number;
}

/*
 * Counts from 0 while below both `count` and the constant `limit`. Every loop with two bounds is written with
 * it: clang 18 and later would merge them into one test for `!=`, in which verifiers before Linux 6.8 see no
 * bound.
 */
#define FOR_BELOW(index, count, limit)                                                                       \
	for (__u32 index = 0; index < (limit) && index < opaque(count); index++)

#define PID_NAMESPACE_DEPTH 32
#define ERRNO_MAX 4095

ARRAY_MAP(settings, BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE, struct settings, 1);
HASH_MAP(processes, __u32, struct process, 16384);

/* Never with BPF_RB_NO_WAKEUP: only the first unread record wakes the engine, so the later ones would not. */
RING_MAP(records, 4 << 20);

static __always_inline __u64 records_fill_eighths(void)
{
	return 8 * bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) / bpf_ringbuf_query(&records, BPF_RB_RING_SIZE);
}

static __always_inline struct settings *settings_get(void)
{
	__u32 first = 0;

	return bpf_map_lookup_elem(&settings, &first);
}

static __always_inline void count_loss(enum loss what)
{
	struct settings *current = settings_get();

	if (current)
		__sync_fetch_and_add(&current->lost[what], 1);
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* A `struct pid`'s number in a namespace; 0 if it has none there. */
__noinline __u32 pid_in_namespace(__u64 pid_address, __u32 namespace_inode)
{
	struct pid *pid = (struct pid *)pid_address;
	__u32 levels = BPF_CORE_READ(pid, level) + 1;
	const char *numbers = (const char *)pid + bpf_core_field_offset(pid->numbers);

	FOR_BELOW (level, levels, PID_NAMESPACE_DEPTH) {
		struct upid *number = (struct upid *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == namespace_inode)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

static __always_inline __u32 task_pid(const struct settings *current, struct task_struct *task)
{
	if (!current->pid_namespace)
		return BPF_CORE_READ(task, tgid);
	return pid_in_namespace((__u64)BPF_CORE_READ(task, group_leader, thread_pid), current->pid_namespace);
}

static __always_inline __u32 task_tid(const struct settings *current, struct task_struct *task)
{
	if (!current->pid_namespace)
		return BPF_CORE_READ(task, pid);
	return pid_in_namespace((__u64)BPF_CORE_READ(task, thread_pid), current->pid_namespace);
}

static __always_inline __u32 current_pid(const struct settings *current)
{
	if (!current->pid_namespace)
		return bpf_get_current_pid_tgid() >> 32;
	return task_pid(current, (struct task_struct *)bpf_get_current_task());
}

static __always_inline __u32 current_tid(const struct settings *current)
{
	if (!current->pid_namespace)
		return (__u32)bpf_get_current_pid_tgid();
	return task_tid(current, (struct task_struct *)bpf_get_current_task());
}

static __always_inline void read_task_name(union task_name *name, struct task_struct *task)
{
	*name = (union task_name){};
	BPF_CORE_READ_STR_INTO(&name->text, task, comm);
}

/* Whether a process is part of the target, and has come at least as far as `needed`. */
static __always_inline bool is_traced(const struct settings *current, __u32 pid, enum process_state needed)
{
	if (!current->tracing || pid == current->self_pid)
		return false;
	if (current->system_wide)
		return true;

	const struct process *process = bpf_map_lookup_elem(&processes, &pid);

	return process && process->state >= needed;
}
