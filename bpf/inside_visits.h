// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Divides each visit's time between the function's own code and its calls. */
#pragma once

#include "bpf/user_trap.h"

#include "bpf/condition.h"
#include "bpf/inside_held.h"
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
	__u64 probes_ns;         /* that its hits have taken, up to the last one */
	struct holder holder;    /* of the visit in hand */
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

static __always_inline void take_holder(struct thread *thread, __u64 visit)
{
	thread->holder = (struct holder){visit, thread->user.goroutine, thread->user.pid};
}

static __noinline struct spent *counter_for(const struct thread *thread, __u32 level, __u32 call,
                                            __u64 target)
{
	const struct settings *current = settings_get();
	struct spent_key key = {target, target ? thread->user.pid : 0, current ? current->results_epoch : 0,
	                        level, call};
	struct spent *found = bpf_map_lookup_elem(&spent, &key);

	if (found)
		return found;

	struct spent first = {.first_ns = thread->now.ns, .space = space_of(bpf_get_current_task_btf())};

	bpf_map_update_elem(&spent, &key, &first, BPF_NOEXIST);
	return bpf_map_lookup_elem(&spent, &key);
}

/* For the visit in hand. NULL for a thread that is left out, and when there is no room, which counts as a
 * loss. */
static __always_inline struct spent *spent_on(const struct thread *thread, __u32 level, __u32 call,
                                              __u64 target)
{
	struct spent *found;

	if (thread->is_left_out)
		return NULL;
	if (thread->holder.visit) {
		struct held_time *held = held_time_for(&thread->holder, level, call, target);

		found = held ? &held->spent : NULL;
	} else {
		found = counter_for(thread, level, call, target);
	}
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

/* Gives that time without the probes'. A goroutine shares its thread, so only its first trap is known to be
 * its own. */
static __always_inline __u64 add_time(struct spent *sum, const struct moment *since, const struct moment *now)
{
	const struct settings *current = settings_get();
	bool is_split = now->thread && now->thread == since->thread;
	__u64 ns = now->ns - since->ns;
	__u64 probes_ns = is_split ? now->probes_ns - since->probes_ns : current ? current->trap_ns[0] : 0;

	__sync_fetch_and_add(&sum->sum_ns, ns);
	__sync_fetch_and_add(&sum->probes_ns, probes_ns);
	if (is_split) {
		__sync_fetch_and_add(&sum->waiting_ns, now->waiting_ns - since->waiting_ns);
		__sync_fetch_and_add(&sum->blocked_ns, now->blocked_ns - since->blocked_ns);
	} else {
		__sync_fetch_and_add(&sum->unsplit_ns, ns);
	}
	return ns > probes_ns ? ns - probes_ns : 0;
}

/* The engine reads the last epoch's longest while this one's is being found. What is held has no epoch yet.
 */
__noinline int note_longest(struct spent *sum, __u64 ns, __u32 is_held)
{
	const struct settings *current = settings_get();

	if (!sum || !current)
		return 0;

	__u16 epoch = is_held ? 0 : current->tally_epoch;
	__u64 *longest = &sum->longest[opaque(epoch) & 1];
	__u64 word = (__u64)epoch << LONGEST_BITS | ns % (1ULL << LONGEST_BITS);

	for (int try = 0; try < EXCHANGE_TRIES; try++) {
		__u64 former = *(volatile __u64 *)longest;

		if ((former >> LONGEST_BITS == epoch && former >= word) ||
		    __sync_val_compare_and_swap(longest, former, word) == former)
			break;
	}
	return 0;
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
	clock->watches[slot] =
		(struct watch){frame, return_address, 0, thread->holder.visit, thread->user.pid, level};
	return 0;
}

/* It belongs to thread->holder. */
__noinline int visit_begin(struct thread *thread, __u32 level, __u64 frame, __u64 return_address,
                           __u32 is_adopted)
{
	if (!thread)
		return false;
	thread->opening.visit =
		(struct visit){thread->now, return_address, thread->holder.visit, .is_adopted = is_adopted};
	if (!keep_open(thread, OPEN_VISIT, frame, level))
		return false;
	if (!is_adopted)
		count_beginning(thread, level, CALL_SELF, 0);
	if (!thread->user.goroutine)
		watch_begin(thread, level, frame, return_address);
	return true;
}

/* The function's own code stops running. A visit that is still in a call has had that call unwound. */
__noinline int visit_pause(struct thread *thread, __u32 level, __u64 frame, __u32 ends)
{
	if (!thread)
		return false;

	struct visit *visit = visit_at(thread, frame, level);

	if (!visit)
		return false;
	take_holder(thread, visit->holder);

	struct spent *sum = spent_on(thread, level, CALL_SELF, 0);

	if (sum && !visit->is_in_call)
		visit->self_ns += add_time(sum, &visit->since, &thread->now);
	if (sum && ends && !visit->is_adopted) {
		__sync_fetch_and_add(&sum->ended, 1);
		note_longest(sum, visit->self_ns, visit->holder != 0);
	}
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

	take_holder(thread, caller->holder);

	struct spent *sum = spent_on(thread, level, call.call, call.target);

	if (sum) {
		note_longest(sum, add_time(sum, &caller->since, &thread->now), caller->holder != 0);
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
