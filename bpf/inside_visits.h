// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Divides each visit's time between the function's own code and its calls. */
#pragma once

#include "bpf/user_link.h"

#include "bpf/inside_maps.h"
#include "bpf/values.h"

HASH_MAP(open_calls, struct visit_key, struct open_call, CALLS_MAX);
HASH_MAP(spent, struct spent_key, struct spent, 65536);

/* A thread's scratch space for one hit. */
struct pass {
	struct link_memory link;
	__u32 repeating_site; /* a jump back to it has just been taken */
	__u32 pid;
	__u32 flags_row;
	__u32 level; /* that a chain of tail calls has been ended down to */
	__u64 goroutine;
	__u64 stack_top; /* a goroutine's stack moves, but a frame's distance from its top does not */
	struct moment now;
	struct values values;
};

static __always_inline struct visit_key key_at(const struct pass *pass, __u64 frame, __u32 level,
                                               bool is_tail)
{
	return (struct visit_key){frame, pass->goroutine, pass->pid, level, is_tail};
}

static __always_inline struct visit *visit_at(const struct pass *pass, __u64 frame, __u32 level)
{
	struct visit_key key = key_at(pass, frame, level, false);

	return bpf_map_lookup_elem(&visits, &key);
}

static __always_inline struct thread_clock *own_clock(void)
{
	return clock_of(bpf_get_current_task_btf(), BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* NULL, and counted as lost, when the map is full. */
static __always_inline struct spent *spent_on(const struct pass *pass, __u32 level, __u32 call, __u64 target)
{
	const struct settings *current = settings_get();
	struct spent_key key = {target, target ? pass->pid : 0, current ? current->results_epoch : 0, level,
	                        call};
	struct spent *found = bpf_map_lookup_elem(&spent, &key);

	if (found)
		return found;

	struct spent first = {.first_ns = pass->now.ns, .space = space_of(bpf_get_current_task_btf())};

	bpf_map_update_elem(&spent, &key, &first, BPF_NOEXIST);
	found = bpf_map_lookup_elem(&spent, &key);
	if (!found)
		count_loss(LOSS_CALLS);
	return found;
}

__noinline int count_beginning(const struct pass *pass, __u32 level, __u32 call, __u64 target)
{
	struct spent *sum = pass ? spent_on(pass, level, call, target) : NULL;

	if (sum)
		__sync_fetch_and_add(&sum->begun, 1);
	return 0;
}

static __always_inline void add_time(struct spent *sum, const struct moment *since, const struct moment *now)
{
	__sync_fetch_and_add(&sum->sum_ns, now->ns - since->ns);
	if (!now->thread || now->thread != since->thread) {
		__sync_fetch_and_add(&sum->unsplit_ns, now->ns - since->ns);
		return;
	}
	__sync_fetch_and_add(&sum->waiting_ns, now->waiting_ns - since->waiting_ns);
	__sync_fetch_and_add(&sum->blocked_ns, now->blocked_ns - since->blocked_ns);
}

/* Frames below a new one have gone, and of a recursion the outermost visit is enough. */
__noinline int watch_begin(const struct pass *pass, __u32 level, __u64 frame, __u64 return_address)
{
	struct thread_clock *clock = own_clock();
	__u64 slot = 0;

	if (!clock || !pass)
		return 0;
	for (; slot < WATCHES; slot++) {
		const struct watch *watch = &clock->watches[slot];

		if (!watch->level || watch->frame < frame || (watch->frame == frame && watch->level == level) ||
		    !visit_at(pass, watch->frame, watch->level))
			break;
		if (watch->level == level && watch->return_address == return_address)
			return 0;
	}
	PIN(slot);
	if (slot >= WATCHES) {
		count_loss(LOSS_STACKS);
		return 0;
	}
	clock->watches[slot] = (struct watch){.frame = frame, .return_address = return_address, .level = level};
	return 0;
}

__noinline int visit_begin(const struct pass *pass, __u32 level, __u64 frame, __u64 return_address,
                           __u32 is_adopted)
{
	if (!pass)
		return false;

	struct visit_key key = key_at(pass, frame, level, false);
	struct visit visit = {};

	visit.since = pass->now;
	visit.return_address = return_address;
	visit.is_adopted = is_adopted;
	if (bpf_map_update_elem(&visits, &key, &visit, BPF_ANY)) {
		count_loss(LOSS_CALLS);
		return false;
	}
	if (!is_adopted)
		count_beginning(pass, level, CALL_SELF, 0);
	if (!pass->goroutine)
		watch_begin(pass, level, frame, return_address);
	return true;
}

/* The function's own code stops running. A visit that is still in a call has had that call unwound. */
__noinline int visit_pause(const struct pass *pass, __u32 level, __u64 frame, __u32 ends)
{
	if (!pass)
		return false;

	struct visit_key key = key_at(pass, frame, level, false);
	struct visit *visit = bpf_map_lookup_elem(&visits, &key);
	struct spent *sum = visit ? spent_on(pass, level, CALL_SELF, 0) : NULL;

	if (!visit)
		return false;
	if (sum && !visit->is_in_call)
		add_time(sum, &visit->since, &pass->now);
	if (sum && ends && !visit->is_adopted)
		__sync_fetch_and_add(&sum->ended, 1);
	visit->since = pass->now;
	visit->is_in_call = true;
	if (ends)
		bpf_map_delete_elem(&visits, &key);
	return true;
}

/*
 * Ends the open call whose callee has this frame, and the visit that it led to. Sets pass->level to that
 * visit's level, or to 0.
 */
__noinline int call_end(struct pass *pass, __u32 level, __u64 frame, __u32 is_tail)
{
	if (!pass)
		return false;

	struct visit_key key = key_at(pass, frame, level, is_tail);
	const struct open_call *found = bpf_map_lookup_elem(&open_calls, &key);

	pass->level = 0;
	if (!found)
		return false;

	struct open_call call = *found;
	struct visit *caller = visit_at(pass, call.caller_frame, level);

	bpf_map_delete_elem(&open_calls, &key);
	if (!caller || !caller->is_in_call || caller->since.ns != call.began_ns)
		return false;

	struct spent *sum = spent_on(pass, level, call.call, call.target);

	if (sum) {
		add_time(sum, &caller->since, &pass->now);
		__sync_fetch_and_add(&sum->ended, 1);
	}
	caller->since = pass->now;
	caller->is_in_call = false;
	pass->level = call.entered_level;
	return true;
}

struct chain_loop {
	struct pass *pass;
	__u64 frame;
};

static long end_level(__u32 step __attribute__((unused)), struct chain_loop *loop)
{
	__u32 level = loop->pass->level;

	if (!level)
		return 1;
	call_end(loop->pass, level, loop->frame, true);
	visit_pause(loop->pass, level, loop->frame, true);
	return 0;
}

/* Ends the visit of pass->level in a frame, and those that it has handed the frame on to by tail calls. */
__noinline int visits_end(struct pass *pass, __u64 frame)
{
	struct chain_loop loop = {pass, frame};

	if (pass)
		bpf_loop(LEVELS_DEEPEST, end_level, &loop, 0);
	return 0;
}
