// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Answers in(FUNCTION). The function's outermost call leaves a mark for its thread, and its return removes
 * it. A call in user code can be unwound without a return, so its mark holds only while its frame is there.
 */
#pragma once

#include "bpf/calls.h"
#include "bpf/values.h"
#include "bpf/walk.h"

/* Kept in the table of open calls. */
struct mark {
	__u64 frame;          /* as in the call's key */
	__u64 return_address; /* 0 in the kernel, whose frames are never unwound */
	__u64 born;           /* when its thread was, since ids are used again; 0 for a goroutine */
};

/* Every CPU's idle task has the id 0, and so has each task outside probetop's pid namespace. */
static __always_inline __u64 thread_identity(__u32 tid)
{
	return tid ?: bpf_get_current_task();
}

static __always_inline __u64 stack_top_of(__u64 goroutine)
{
	__u64 top = 0;

	if (goroutine)
		read_user(&top, sizeof(top), goroutine + sizeof(__u64));
	return top;
}

/* `owner` is a thread or a goroutine, and `which` tells the probe's in() tests apart. */
static __always_inline struct call_key mark_key(const struct event_record *event, __u64 owner, __u32 which)
{
	return (struct call_key){owner, event->hook.probe, event->pid, OPEN_MARK, which};
}

/* A register of the thread's user code. */
static __always_inline __u64 user_register(const struct values *values __attribute__((unused)), int number)
{
#ifdef IN_USER_CONTEXT
	return values->registers[number];
#else
	const struct machine_registers *saved = (const void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	__u64 content = 0;

	bpf_probe_read_kernel(&content, sizeof(content),
	                      number == REGISTER_SP ? &saved->sp : GOROUTINE_REGISTER_IN(saved));
	return content;
#endif
}

static __always_inline bool mark_holds(const struct mark *mark, const struct values *values, __u64 goroutine)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!goroutine && mark->born != task->start_time)
		return false;
	if (!mark->return_address)
		return true;

	__u64 entry_sp = mark->frame + stack_top_of(goroutine), found = 0;

	if (user_register(values, REGISTER_SP) > entry_sp)
		return false;
	/* Where the return address is in a register or cannot be read, the stack pointer is all there is to go
	 * by. */
	if (!RETURN_POPS || read_user(&found, sizeof(found), entry_sp))
		return true;
	return found == mark->return_address || (found && found == pending_trampoline(task));
}

__noinline int is_marked(const struct values *values, __u32 which, __u64 goroutine)
{
	if (!values)
		return false;

	const struct event_record *event = &values->call.event;
	struct call_key key = mark_key(event, goroutine ?: thread_identity(bpf_get_current_pid_tgid()), which);
	const struct mark *mark = call_find(&key);

	return mark && mark_holds(mark, values, goroutine);
}

__noinline int is_enclosed(const struct values *values, __u32 which)
{
	if (!values)
		return false;

	__u64 goroutine = user_register(values, REGISTER_GOROUTINE);

	return is_marked(values, which, 0) || (goroutine && is_marked(values, which, goroutine));
}

/* These two are for a call with HOOK_MARKS, whose key is `at`. Its hook has `which` in place of a plan. */
static __always_inline struct call_key mark_key_of_call(const struct values *values,
                                                        const struct call_key *at)
{
	const struct event_record *event = &values->call.event;

	return mark_key(event,
	                event->hook.flags & HOOK_IN_GO ? at->scope : thread_identity(bpf_get_current_pid_tgid()),
	                event->hook.plan);
}

/* False if the call need not be watched, since an outer one has left the mark. */
__noinline int mark_set(const struct values *values, const struct call_key *at, __u64 return_address)
{
	if (!values || !at)
		return false;

	union hook hook = values->call.event.hook;
	struct call_key key = mark_key_of_call(values, at);
	struct mark *former = call_find(&key);
	struct mark mark = {at->frame, return_address, bpf_get_current_task_btf()->start_time};

	if (former && is_marked(values, hook.plan, hook.flags & HOOK_IN_GO ? at->scope : 0))
		return false;
	if (!call_replace(&key, former, &mark, sizeof(mark)))
		count_loss(LOSS_CALLS);
	return true;
}

__noinline int mark_remove(const struct values *values, const struct call_key *at)
{
	if (!values || !at)
		return 0;

	struct call_key key = mark_key_of_call(values, at);
	const struct mark *mark = call_find(&key);

	if (mark && mark->frame == at->frame)
		call_remove(&key);
	return 0;
}

/* For the call that begins a catch. The frames that the exception has unwound are at or below its own. */
__noinline int mark_remove_if_unwound(const struct values *values, const struct call_key *at)
{
	if (!values || !at)
		return 0;

	struct call_key key = mark_key_of_call(values, at);
	const struct mark *mark = call_find(&key);

	if (mark && (mark->frame <= at->frame || !is_marked(values, values->call.event.hook.plan, 0)))
		call_remove(&key);
	return 0;
}
