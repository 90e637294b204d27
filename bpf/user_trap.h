// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * How every handler of user probes begins and ends. In order: trap_begin(); thread_storage(); trap_admit();
 * the handler's own work; trap_end(). A hit counts once, and only for the process that its link is for.
 */
#pragma once

#define IN_USER_CONTEXT

#include "bpf/calls.h"
#include "bpf/cost.h"
#include "bpf/walk.h"

/* The start of what a handler keeps for each thread. Linux 7 gives no task storage of over about 8,000 bytes.
 */
struct user_thread {
	__u64 newest_cookie;
	__u64 exec_id;
	__u64 dice;
	__u32 pid;
	__u32 tid;
	__u32 repeating_site; /* a jump back to it has just been taken */
	bool is_repeat;       /* this hit is such a jump's arrival, and no new call */
	bool jumps;           /* this hit is at a jump that will be taken */
	__u64 goroutine;      /* these two after find_goroutine(); 0 outside Go */
	__u64 stack_top;
};

struct trap {
	struct settings *current;
	const struct machine_registers *registers;
	void *row; /* the handler's own type, which begins with a struct site */
	__u64 cookie;
	__u64 began_ns;
	__u32 pid;
	__u32 roles; /* after trap_admit() */
};

static __always_inline __u32 cookie_site(__u64 cookie)
{
	return cookie % SITES_MAX;
}

static __always_inline __u32 cookie_pid(__u64 cookie)
{
	return (cookie >> COOKIE_SITE_BITS) % (1 << COOKIE_PID_BITS);
}

static __always_inline bool cookie_is_for(__u64 cookie, __u32 pid)
{
	return !cookie_pid(cookie) || cookie_pid(cookie) == pid;
}

static __always_inline void *site_row(__u32 id, __u64 row_bytes)
{
	__u32 first = 0;
	char *rows = bpf_map_lookup_elem(&sites, &first);
	__u64 offset = opaque((__u64)id * SITE_BYTES);

	if (!rows || offset > sizeof(struct site_rows) - row_bytes)
		return NULL;
	/* The addition must come after both checks. */
	PIN(offset);
	return rows + offset;
}

/* False if the hit is not for this link, or nothing is being traced. */
static __always_inline bool trap_begin(struct trap *trap, struct machine_registers *registers,
                                       __u64 row_bytes)
{
	*trap = (struct trap){settings_get(), registers, .cookie = bpf_get_attach_cookie(registers)};
	trap->row = site_row(cookie_site(trap->cookie), row_bytes);
	if (!trap->current || !trap->row)
		return false;
	trap->pid = current_pid(trap->current);
	/* Only the links that time probes are for probetop itself. A link for the file is a child's from birth.
	 */
	return trap->pid && cookie_is_for(trap->cookie, trap->pid) &&
	       (cookie_pid(trap->cookie) == trap->current->self_pid ||
	        is_traced(trap->current, trap->pid,
	                  cookie_pid(trap->cookie) ? PROCESS_LINKED : PROCESS_FOLLOWED));
}

/* It can fail for a moment; on Linux 6.1, whenever another thread of this CPU is allocating its own. */
static __always_inline void *thread_storage(void *map, __u64 flags)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return bpf_task_storage_get(map, task, NULL, flags) ?: bpf_task_storage_get(map, task, NULL, flags);
}

/* While a link is being replaced, one trap runs both, the newer first. */
static __always_inline bool link_is_superseded(const struct trap *trap, struct user_thread *thread)
{
	if (!trap->current->relinking)
		return false;
	if (cookie_site(thread->newest_cookie) == cookie_site(trap->cookie) &&
	    thread->newest_cookie > trap->cookie)
		return true;
	thread->newest_cookie = trap->cookie;
	return false;
}

/* Brings the thread's state up to this hit. False if another link has served it. */
static __always_inline bool trap_admit(struct trap *trap, struct user_thread *thread)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const struct site *site = trap->row;

	/* Only exec changes a thread's id, and makes it the process's. */
	if (thread->pid != trap->pid || thread->exec_id != task->self_exec_id) {
		thread->pid = trap->pid;
		thread->tid = current_tid(trap->current);
		thread->exec_id = task->self_exec_id;
		thread->dice = bpf_get_prandom_u32();
	}
	if (link_is_superseded(trap, thread))
		return false;
	trap->began_ns = cost_begin_by(trap->current, &thread->dice);
	trap->roles = *(const volatile __u16 *)&site->roles;
	thread->jumps = site->taken_when >> flags_row(trap->registers) & 1;
	thread->is_repeat = trap->roles & ROLE_REPEATED && thread->repeating_site == cookie_site(trap->cookie);
	if (thread->is_repeat)
		thread->repeating_site = 0;
	if (trap->roles & ROLE_REPEATS && thread->jumps)
		thread->repeating_site = site->repeated_site;
	return true;
}

/*
 * For a return probe, in place of the first three steps. It runs the links of every process, replaced ones
 * too, so its handler must do nothing when run again. Only a thread whose entry was seen has anything to
 * close, so there is no need to ask who it is.
 */
static __always_inline bool trap_begin_return(struct trap *trap, struct machine_registers *registers,
                                              struct user_thread *thread)
{
	*trap = (struct trap){settings_get(), registers, .cookie = bpf_get_attach_cookie(registers)};
	if (!trap->current || !cookie_is_for(trap->cookie, thread->pid) ||
	    (!trap->current->tracing && thread->pid != trap->current->self_pid))
		return false;
	trap->began_ns = cost_begin_by(trap->current, &thread->dice);
	return true;
}

static __always_inline void trap_end(const struct trap *trap, enum cost_source kind)
{
	cost_end(trap->began_ns, kind, cookie_site(trap->cookie));
}

static __always_inline void find_goroutine(struct user_thread *thread, const __u64 *registers, __u32 roles)
{
	thread->goroutine = roles & ROLE_GOROUTINE ? registers[REGISTER_GOROUTINE] : 0;
	thread->stack_top = 0;
	if (thread->goroutine)
		read_user(&thread->stack_top, sizeof(thread->stack_top), thread->goroutine + sizeof(__u64));
}

/* A goroutine's stack moves, but a frame's distance from its top does not. */
static __always_inline __u64 frame_of(const struct user_thread *thread, __u64 entry_sp)
{
	return entry_sp - thread->stack_top;
}

static __always_inline struct call_key frame_key(const struct user_thread *thread, __u64 frame,
                                                 enum open_kind kind, __u32 link)
{
	return (struct call_key){frame, thread->goroutine, thread->pid, kind, link};
}

/* Whether an open call is that of the frame that is there now, and not one that was unwound. */
static __always_inline bool is_same_frame(__u64 kept_return_address, __u64 return_address)
{
	return kept_return_address == return_address || may_be_unknown_trampoline(return_address) ||
	       return_address == pending_trampoline(bpf_get_current_task_btf());
}
