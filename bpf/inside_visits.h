// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Divides each visit's time between the function's own code and its calls. */
#pragma once

#include "bpf/user_trap.h"

#include "bpf/condition.h"
#include "bpf/shared_inside.h"
#include "bpf/thread_clock.h"

/* What a level keeps in the table of open calls. */
union open_part {
	struct visit visit;
	struct made_call call;
};

_Static_assert(sizeof(union open_part) <= sizeof(struct call), "it must fit a slot");

HASH_MAP(spent, struct spent_key, struct spent, 65536);

struct thread {
	struct user_thread user;
	bool is_left_out; /* its calls are followed, but their time is not added up */
	__u32 level;      /* that a chain of tail calls has been ended down to */
	struct moment now;
	union open_part opening; /* for keep_open() */
	struct values values;
};

static __always_inline enum open_kind kind_of_call(__u32 number)
{
	return number & CALL_IS_TAIL ? OPEN_TAIL_JUMP : OPEN_CALL_SITE;
}

/* These three are not inlined, since a chain of calls has only 512 bytes of stack for all of its keys. */
static __noinline void *find_open(const struct thread *thread, enum open_kind kind, __u64 frame, __u32 level)
{
	struct call_key key = frame_key(&thread->user, frame, kind, level);

	return call_find(&key);
}

static __noinline bool keep_open(const struct thread *thread, enum open_kind kind, __u64 frame, __u32 level)
{
	struct call_key key = frame_key(&thread->user, frame, kind, level);
	bool is_kept = call_replace(&key, call_find(&key), &thread->opening, sizeof(thread->opening));

	if (!is_kept)
		count_loss(LOSS_CALLS);
	return is_kept;
}

static __noinline bool remove_open(const struct thread *thread, enum open_kind kind, __u64 frame, __u32 level)
{
	struct call_key key = frame_key(&thread->user, frame, kind, level);

	return call_remove(&key);
}

static __always_inline struct visit *visit_at(const struct thread *thread, __u64 frame, __u32 level)
{
	return find_open(thread, OPEN_VISIT, frame, level);
}

static __always_inline struct thread_clock *own_clock(void)
{
	return clock_of(bpf_get_current_task_btf(), BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* NULL for a thread that is left out, and when the map is full, which counts as a loss. */
static __always_inline struct spent *spent_on(const struct thread *thread, __u32 level, __u32 call,
                                              __u64 target)
{
	if (thread->is_left_out)
		return NULL;

	const struct settings *current = settings_get();
	struct spent_key key = {target, target ? thread->user.pid : 0, current ? current->results_epoch : 0,
	                        level, call};
	struct spent *found = bpf_map_lookup_elem(&spent, &key);

	if (found)
		return found;

	struct spent first = {.first_ns = thread->now.ns, .space = space_of(bpf_get_current_task_btf())};

	bpf_map_update_elem(&spent, &key, &first, BPF_NOEXIST);
	found = bpf_map_lookup_elem(&spent, &key);
	if (!found)
		count_loss(LOSS_CALLS);
	return found;
}

__noinline int count_beginning(const struct thread *thread, __u32 level, __u32 call, __u64 target)
{
	struct spent *sum = thread ? spent_on(thread, level, call, target) : NULL;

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
__noinline int watch_begin(const struct thread *thread, __u32 level, __u64 frame, __u64 return_address)
{
	struct thread_clock *clock = own_clock();
	__u64 slot = 0;

	if (!clock || !thread)
		return 0;
	for (; slot < WATCHES; slot++) {
		const struct watch *watch = &clock->watches[slot];

		if (!watch->level || watch->frame < frame || (watch->frame == frame && watch->level == level) ||
		    !visit_at(thread, watch->frame, watch->level))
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

__noinline int visit_begin(struct thread *thread, __u32 level, __u64 frame, __u64 return_address,
                           __u32 is_adopted)
{
	if (!thread)
		return false;
	thread->opening.visit = (struct visit){thread->now, return_address, .is_adopted = is_adopted};
	if (!keep_open(thread, OPEN_VISIT, frame, level))
		return false;
	if (!is_adopted)
		count_beginning(thread, level, CALL_SELF, 0);
	if (!thread->user.goroutine)
		watch_begin(thread, level, frame, return_address);
	return true;
}

/* The function's own code stops running. A visit that is still in a call has had that call unwound. */
__noinline int visit_pause(const struct thread *thread, __u32 level, __u64 frame, __u32 ends)
{
	if (!thread)
		return false;

	struct visit *visit = visit_at(thread, frame, level);
	struct spent *sum = visit ? spent_on(thread, level, CALL_SELF, 0) : NULL;

	if (!visit)
		return false;
	if (sum && !visit->is_in_call)
		add_time(sum, &visit->since, &thread->now);
	if (sum && ends && !visit->is_adopted)
		__sync_fetch_and_add(&sum->ended, 1);
	visit->since = thread->now;
	visit->is_in_call = true;
	if (ends)
		remove_open(thread, OPEN_VISIT, frame, level);
	return true;
}

/*
 * Ends the open call whose callee has this frame, and the visit that it led to. Sets thread->level to that
 * visit's level, or to 0.
 */
__noinline int call_end(struct thread *thread, __u32 level, __u64 frame, enum open_kind kind)
{
	if (!thread)
		return false;

	const struct made_call *found = find_open(thread, kind, frame, level);

	thread->level = 0;
	if (!found)
		return false;

	struct made_call call = *found;
	struct visit *caller = visit_at(thread, call.caller_frame, level);

	remove_open(thread, kind, frame, level);
	if (!caller || !caller->is_in_call || caller->since.ns != call.began_ns)
		return false;

	struct spent *sum = spent_on(thread, level, call.call, call.target);

	if (sum) {
		add_time(sum, &caller->since, &thread->now);
		__sync_fetch_and_add(&sum->ended, 1);
	}
	caller->since = thread->now;
	caller->is_in_call = false;
	thread->level = call.entered_level;
	return true;
}

struct chain_loop {
	struct thread *thread;
	__u64 frame;
};

static long end_level(__u32 step __attribute__((unused)), struct chain_loop *loop)
{
	__u32 level = loop->thread->level;

	if (!level)
		return 1;
	call_end(loop->thread, level, loop->frame, OPEN_TAIL_JUMP);
	visit_pause(loop->thread, level, loop->frame, true);
	return 0;
}

/* Ends the visit of thread->level in a frame, and those that it has handed the frame on to by tail calls. */
__noinline int visits_end(struct thread *thread, __u64 frame)
{
	struct chain_loop loop = {thread, frame};

	if (thread)
		bpf_loop(LEVELS_DEEPEST, end_level, &loop, 0);
	return 0;
}
