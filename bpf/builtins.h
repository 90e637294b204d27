// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The values that come from the task and not from the point, and the notes by which the engine names some. */
#pragma once

#include "bpf/rules.h"

HASH_MAP(value_notes, struct note_key, struct note, NOTES_MAX);

/* `task` is 0 for the current one. */
static __always_inline void read_comm(char *into, __u64 task)
{
	if (task)
		bpf_core_read_str(into, COMM_BYTES, &((struct task_struct *)task)->comm);
	else
		bpf_get_current_comm(into, COMM_BYTES);
}

/* Where there is no room for the note, the value is shown as a bare number. */
__noinline int note_value(__u32 kind, __u64 number, __u32 pid, __u64 task)
{
	struct note_key key = {.number = number, .kind = kind};
	const struct note *known = bpf_map_lookup_elem(&value_notes, &key);
	struct note note = {.pid = pid};

	if (kind == NOTE_THREAD)
		read_comm((char *)note.comm, task);
	if (known && known->comm[0] == note.comm[0] && known->comm[1] == note.comm[1])
		return 0;
	note.time_ns = bpf_ktime_get_ns();
	bpf_map_update_elem(&value_notes, &key, &note, BPF_ANY);
	return 0;
}

/* Whether native or interpreted code is the caller depends on the file, which the engine knows. */
__noinline int note_both_callers(__u64 number, __u32 pid, __u64 address, __u64 interpreted)
{
	struct note_key key = {.number = number, .kind = NOTE_ADDRESS};

	if (bpf_map_lookup_elem(&value_notes, &key))
		return true;

	struct note note = {.pid = pid, .time_ns = bpf_ktime_get_ns(), .callers = {address, interpreted}};

	return bpf_map_update_elem(&value_notes, &key, &note, BPF_ANY) == 0;
}

/* The same address is other code in another program, so the bits above it stand for the address space. */
static __always_inline __u64 note_caller(__u64 address, __u32 pid, __u64 interpreted)
{
	if ((__s64)address < 0)
		return address;

	__u64 marked =
		without_signature(address) | space_of(bpf_get_current_task_btf()) >> 49 << NOTE_ADDRESS_BITS;
	__u64 both = mix(marked, interpreted) >> 1;

	if (interpreted && note_both_callers(both, pid, marked, interpreted))
		return both;
	note_value(NOTE_ADDRESS, marked, pid, 0);
	return marked;
}

/* As symbols/values/libc_errno.h describes it. */
static __always_inline bool fetch_errno(const struct fetch *fetch, __u64 site_address, __u64 *number)
{
	__u64 anchor = site_address, stamp = 0, offset = fetch->offsets[ERRNO_OFFSET];
	__s32 error = 0;

	*number = site_address + fetch->offsets[ERRNO_ANCHOR_SLOT];
	if (fetch->offsets[ERRNO_ANCHOR_SLOT]) {
		if (read_user(&anchor, sizeof(anchor), *number))
			return false;
		*number = anchor + fetch->offsets[ERRNO_STAMP_AT];
		if (read_user(&stamp, sizeof(stamp), *number) || stamp != (__u64)fetch->offsets[ERRNO_STAMP])
			return false;
	}
	*number = anchor + fetch->offsets[ERRNO_OFFSET_SLOT];
	if (fetch->offsets[ERRNO_OFFSET_SLOT] && read_user(&offset, sizeof(offset), *number))
		return false;
	*number = thread_pointer((struct task_struct *)bpf_get_current_task()) + offset;
	if (read_user(&error, sizeof(error), *number))
		return false;
	*number = error;
	return true;
}

/* Any built-in number but errno. */
__noinline __u64 builtin_number(const struct event_record *event, __u32 builtin, __u64 other_task)
{
	struct task_struct *task = (struct task_struct *)(other_task ?: bpf_get_current_task());
	const struct settings *current = settings_get();

	if (!event || !current)
		return 0;
	switch (builtin) {
	case FETCH_PID:
		return event->pid;
	case FETCH_THREAD:
		note_value(NOTE_THREAD, event->tid, event->pid, other_task);
		return event->tid;
	case FETCH_TID:
		return event->tid;
	case FETCH_DURATION:
		return event->duration_ns;
	case FETCH_CPU:
		return bpf_get_smp_processor_id();
	case FETCH_UID:
		return BPF_CORE_READ(task, real_cred, uid.val);
	case FETCH_PPID:
		return task_pid(current, BPF_CORE_READ(task, real_parent));
	case FETCH_CGROUP:
		return BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id);
	default:
		return 0;
	}
}
