// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the walkers of all interpreters share: reading the target, and which code the engine knows. */
#pragma once

#include "bpf/walk.h"

#define RECENT_CODE_SLOTS 4096

/* From the hash of a code to that of its name. */
HASH_MAP(sent_code, __u64, __u64, 32768);
/* The same for recent ones, at a fraction of the cost. */
ARRAY_MAP(recent_code, BPF_MAP_TYPE_ARRAY, 0, __u64, RECENT_CODE_SLOTS);

struct interpreter_loop {
	struct unwinder *unwinder;
	struct task_struct *other_task; /* NULL for the current one */
	const void *layout;
};

/* Another task's memory can only be read by a program that may sleep. */
static __always_inline long read_of_task(void *into, __u64 size, __u64 address,
                                         struct task_struct *other_task)
{
	if (other_task)
		return bpf_copy_from_user_task(into, size, (const void *)address, other_task, 0);
	return read_user(into, size, address);
}

static __always_inline bool code_is_sent(__u64 code)
{
	__u32 slot = code % RECENT_CODE_SLOTS;
	__u64 *recent = bpf_map_lookup_elem(&recent_code, &slot);

	if (!recent || *recent == code)
		return recent;
	if (!bpf_map_lookup_elem(&sent_code, &code))
		return false;
	*recent = code;
	return true;
}

static __always_inline void code_note_sent(__u64 code, __u64 name)
{
	__u32 slot = code % RECENT_CODE_SLOTS;
	__u64 *recent = bpf_map_lookup_elem(&recent_code, &slot);

	if (recent)
		*recent = code;
	bpf_map_update_elem(&sent_code, &code, &name, BPF_ANY);
}
