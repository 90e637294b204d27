// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the handler of probes in user code keeps for each thread. */
#pragma once

#include "bpf/user_trap.h"

#include "bpf/hit.h"
#include "bpf/stand_ins.h"

struct thread {
	struct user_thread user;
	__u32 caller_use;
	__u32 site;
	__u32 flags_row;
	__u64 entry_sp;
	__u64
		checked_call; /* a hash of the last function and return address that were found to be a direct call */
	bool has_restored; /* the hit's registers are no longer those of its site */
	struct restored restored;
	struct hit hit;
};

static __always_inline void hit_start_stack(void *context __attribute__((unused)), struct hit *hit,
                                            bool at_return)
{
	const struct thread *thread =
		(const struct thread *)((char *)hit - __builtin_offsetof(struct thread, hit));
	struct walk_start *start = &hit->unwinder.start;

	__builtin_memcpy(start->registers, hit->values.registers, sizeof(start->registers));
	start->pc = at_return ? hit->values.call.entry_pc : hit->values.site_address;
	start->caller_use = at_return ? CALLER_ALWAYS : thread->caller_use;
	start->caller_pc = hit->return_address;
	start->caller_sp = thread->entry_sp + RETURN_POPS;
	hit->unwinder.has_user_stack = true;
}

static __always_inline void key_by_frame(struct thread *thread, __u32 roles, __u64 entry_sp)
{
	thread->entry_sp = entry_sp;
	find_goroutine(&thread->user, thread->hit.values.registers, roles);
	thread->hit.key = frame_key(&thread->user, frame_of(&thread->user, entry_sp), OPEN_PROBED_CALL, 0);
}
