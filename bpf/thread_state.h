// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the scheduler itself keeps for each thread: its state, its switches and its times. */
#pragma once

#include "bpf/base.h"
#include "bpf/shared_profiles.h"

#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400

KERNEL_TYPES_BEGIN

struct sched_entity {
	__u64 sum_exec_runtime;
};

struct sched_info {
	unsigned long long run_delay;
};

struct task_struct___scheduled {
	int on_cpu; /* one byte in newer kernels */
	unsigned long nvcsw;
	unsigned long nivcsw;
	struct sched_entity se;
	struct sched_info sched_info;
};

KERNEL_TYPES_END

/* A kernel thread with nothing to do sleeps interruptibly, or without counting as load. */
static __always_inline bool is_waiting(const struct task_struct *task, __u32 state)
{
	if (!state || state & (TASK_DEAD | TASK_NOLOAD))
		return false;
	return state & TASK_UNINTERRUPTIBLE || !(BPF_CORE_READ(task, flags) & PF_KTHREAD);
}

static __always_inline __u64 count_sleeps(const struct task_struct *task)
{
	return BPF_CORE_READ((const struct task_struct___scheduled *)task, nvcsw);
}

static __always_inline __u64 time_running(const struct task_struct *task)
{
	return BPF_CORE_READ((const struct task_struct___scheduled *)task, se.sum_exec_runtime);
}

/* For a CPU; 0 if the kernel was built not to count that. */
static __always_inline __u64 time_queued(const struct task_struct *task)
{
	const struct task_struct___scheduled *scheduled = (const void *)task;

	return bpf_core_field_exists(scheduled->sched_info.run_delay)
	           ? BPF_CORE_READ(scheduled, sched_info.run_delay)
	           : 0;
}

/* For a thread that is leaving the CPU, or is off it. */
static __always_inline struct departure departure_of(const struct task_struct *task)
{
	return (struct departure){bpf_ktime_get_ns(), time_running(task), time_queued(task), count_sleeps(task)};
}

/*
 * When the current thread came back to a CPU. Some kernels withhold the event of that switch, so this takes
 * the time for which the scheduler says that the thread has run since, and counts back from now. That
 * time is exact during a switch, and otherwise up to a tick behind.
 */
static __always_inline __u64 infer_regained_ns(const struct departure *departure)
{
	__u64 now_ns = bpf_ktime_get_ns();
	__u64 ran_ns = time_running((struct task_struct *)bpf_get_current_task()) - departure->ran_ns;

	return ran_ns < now_ns - departure->left_ns ? now_ns - ran_ns : departure->left_ns;
}

/* Likewise for its wake-up, from the time for which it has been queued. */
static __always_inline __u64 infer_woken_ns(const struct departure *departure, __u64 regained_ns)
{
	__u64 queued_ns = time_queued((struct task_struct *)bpf_get_current_task()) - departure->queued_ns;

	return queued_ns < regained_ns - departure->left_ns ? regained_ns - queued_ns : regained_ns;
}

static __always_inline __u64 count_switches(const struct task_struct *task)
{
	const struct task_struct___scheduled *scheduled = (const void *)task;

	return BPF_CORE_READ(scheduled, nvcsw) + BPF_CORE_READ(scheduled, nivcsw);
}

static __always_inline bool is_on_cpu(const struct task_struct *task)
{
	const struct task_struct___scheduled *scheduled = (const void *)task;

	return bpf_core_field_exists(scheduled->on_cpu) && BPF_CORE_READ_BITFIELD_PROBED(scheduled, on_cpu);
}

/* Into a record that has been zeroed. */
static __always_inline void describe_thread(struct thread_record *record, const struct settings *current,
                                            struct task_struct *task, __u32 pid)
{
	const struct task_struct___scheduled *scheduled = (const void *)task;

	record->pid = pid;
	record->tid = task_tid(current, task);
	read_task_name(&record->name, task);
	record->switches = count_switches(task);
	record->state = is_on_cpu(task)                ? THREAD_RUNNING
	                : BPF_CORE_READ(task, __state) ? THREAD_BLOCKED
	                                               : THREAD_WAITING;
	record->time_ns = bpf_ktime_get_ns();
	record->started_ns = BPF_CORE_READ(task, start_time);
	record->running_ns = time_running(task);
	record->sleeps = count_sleeps(task);
	record->counts_waiting = bpf_core_field_exists(scheduled->sched_info.run_delay);
	record->waiting_ns = time_queued(task);
}
