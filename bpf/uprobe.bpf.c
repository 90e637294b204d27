// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Serves every probe in user code: a site's row says what its address is for. */
#include "bpf/user_link.h"

#include "bpf/cost.h"
#include "bpf/hit.h"

struct thread {
	struct link_memory link;
	__u32 repeating_site; /* a jump back to it has just been taken */
	__u32 caller_use;
	__u64 entry_sp;
	__u64 exec_id;
	__u64 dice;
	struct hit hit;
};

TASK_MAP(site_threads, struct thread);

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

/* A goroutine's stack moves, but a frame's distance from its top does not. */
static __always_inline void key_by_frame(struct thread *thread, __u32 roles, __u64 entry_sp)
{
	struct hit *hit = &thread->hit;
	__u64 stack_top = 0;

	thread->entry_sp = entry_sp;
	hit->key.pid = hit->pid;
	hit->key.scope = roles & ROLE_GOROUTINE ? hit->values.registers[REGISTER_GOROUTINE] : 0;
	if (hit->key.scope)
		read_user(&stack_top, sizeof(stack_top), hit->key.scope + sizeof(__u64));
	hit->key.frame = entry_sp - stack_top;
}

/* Whether the calls are those of the frame that is there now, and not ones that were unwound. */
static __always_inline bool is_same_frame(const struct hit *hit, const struct call *first)
{
	return first->return_address == hit->return_address ||
	       hit->return_address == pending_trampoline(bpf_get_current_task_btf());
}

/* Calls that are open at a function's entry either tail-called it or will never return. */
static __always_inline void enter_function(struct thread *thread, __u32 roles)
{
	struct hit *hit = &thread->hit;
	struct call *first = calls_find(hit);

	if (first || roles & ROLE_HAS_EXITS)
		hit->return_address = return_address_at(hit->values.registers, thread->entry_sp);
	if (!first)
		return;
	if (first->return_address == hit->return_address ? first->jumped : is_same_frame(hit, first))
		first->jumped = false;
	else
		calls_abandon(hit, first->links);
}

static __always_inline void jump_to_function(struct hit *hit)
{
	struct call *first = calls_find(hit);

	if (first && is_same_frame(hit, first))
		first->jumped = true;
}

__noinline int close_calls(struct thread *thread)
{
	if (thread)
		calls_close(NULL, &thread->hit, CALLS_MAX);
	return 0;
}

__noinline int count_return(struct site *site)
{
	if (!site || __sync_fetch_and_add(&site->returns, 1) != BUSY_RETURNS - 1)
		return 0;
	for (int i = 0; i < SITE_HOOKS; i++) {
		struct busy_record record = {.type = RECORD_BUSY_PROBE, .probe = site->hooks[i].probe};

		if (site->hooks[i].flags & HOOK_DISPENSABLE &&
		    bpf_ringbuf_output(&records, &record, sizeof(record), 0))
			site->returns = 0;
	}
	return 0;
}

static __always_inline void return_from_function(struct thread *thread, struct site *site)
{
	struct hit *hit = &thread->hit;
	const struct call *first = calls_find(hit);

	if (first && is_same_frame(hit, first)) {
		close_calls(thread);
		if (site->returns < BUSY_RETURNS)
			count_return(site);
		return;
	}
	if (first)
		calls_abandon(hit, first->links);
	for (int i = 0; i < SITE_HOOKS; i++) {
		union hook hook = {.bits = *(const volatile __u64 *)&site->hooks[i].bits};

		if (hook.flags & HOOK_STRAY_RETURN)
			hit_stray_return(hit, hook.bits);
	}
}

__noinline int run_hook(struct thread *thread, __u64 hook_bits)
{
	if (thread)
		hit_run_hook(NULL, &thread->hit, (union hook){.bits = hook_bits});
	return 0;
}

/* It can fail for a moment; on Linux 6.1, whenever another thread of this CPU is allocating its own. */
static __always_inline struct thread *thread_storage(__u64 flags)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return bpf_task_storage_get(&site_threads, task, NULL, flags)
	           ?: bpf_task_storage_get(&site_threads, task, NULL, flags);
}

static __always_inline struct thread *begin_hit(const struct machine_registers *registers,
                                                const struct settings *current, __u32 pid)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = thread_storage(BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread)
		return NULL;
	/* Only exec changes a thread's id, and makes it the process's. */
	if (thread->hit.pid != pid || thread->exec_id != task->self_exec_id) {
		thread->hit.pid = pid;
		thread->hit.tid = current_tid(current);
		thread->exec_id = task->self_exec_id;
		thread->dice = bpf_get_prandom_u32();
	}
	thread->hit.values.site_address = registers->pc;
	registers_by_dwarf_number(thread->hit.values.registers, registers);
	return thread;
}

__noinline int play_entry(struct thread *thread, const struct site *site, __u32 roles)
{
	if (!thread || !site)
		return 0;

	struct hit *hit = &thread->hit;

	thread->caller_use = roles & ROLE_ENTRY ? CALLER_IF_NO_RULE : CALLER_UNKNOWN;
	thread->entry_sp = hit->values.registers[REGISTER_SP] + site->stack_depth;
	hit->return_address = 0;
	if (roles & ROLE_OPENS) {
		key_by_frame(thread, roles, thread->entry_sp);
		enter_function(thread, roles);
	}
	for (int i = 0; i < SITE_HOOKS; i++) {
		union hook hook = {.bits = *(const volatile __u64 *)&site->hooks[i].bits};

		/* A hook can be seen a moment before the role that it needs. */
		if (hook.flags & HOOK_ON && (roles & ROLE_OPENS || !(hook.flags & HOOK_OPENS_CALL)))
			run_hook(thread, hook.bits);
	}
	return 0;
}

static __always_inline void play_roles(struct thread *thread, struct site *site, __u32 id,
                                       const struct machine_registers *registers)
{
	struct hit *hit = &thread->hit;
	__u32 roles = *(const volatile __u32 *)&site->roles;
	bool jumps = site->taken_when >> flags_row(registers) & 1;

	if (roles & ROLE_REPEATED && thread->repeating_site == id)
		thread->repeating_site = 0;
	else
		play_entry(thread, site, roles);
	if (roles & ROLE_REPEATS && jumps)
		thread->repeating_site = site->repeated_site;
	if (!(roles & ROLE_RETURN) && !(roles & ROLE_TAIL_JUMP && jumps))
		return;

	hit->returned_ns = bpf_ktime_get_ns();
	key_by_frame(thread, roles, registers->sp);
	hit->return_address = return_address_at(hit->values.registers, registers->sp);
	if (roles & ROLE_RETURN)
		return_from_function(thread, site);
	else
		jump_to_function(hit);
}

/* A site with one probe that only counts needs neither scratch space nor registers. */
static __always_inline bool count_plainly(struct settings *current, const struct site *site, __u32 id,
                                          __u32 pid)
{
	union hook hook = {.bits = *(const volatile __u64 *)&site->hooks[0].bits};
	__u64 others = 0;

	for (int i = 1; i < SITE_HOOKS; i++)
		others |= site->hooks[i].bits;
	if (others || hook.flags != HOOK_ON || hook.plan || site->roles & ~(ROLE_ENTRY | ROLE_GOROUTINE) ||
	    current->relinking)
		return false;

	__u64 began_ns = cost_begin(current);

	add_hits_under_way(current, 1);
	count_hit(current, hook.probe, pid);
	add_hits_under_way(current, -1);
	cost_end(began_ns, COST_OF_SITE, id);
	return true;
}

static __always_inline void count_missed_site(const struct site *site)
{
	for (int i = 0; i < SITE_HOOKS; i++)
		if (site->hooks[i].flags & HOOK_ON)
			count_loss(LOSS_HITS);
	if (site->roles & (ROLE_RETURN | ROLE_TAIL_JUMP))
		count_loss(LOSS_CALLS);
}

SEC("uprobe.s")
int on_site(struct machine_registers *registers)
{
	struct settings *current = settings_get();
	__u64 cookie = bpf_get_attach_cookie(registers);
	__u32 id = cookie_site(cookie);
	struct site *site = bpf_map_lookup_elem(&sites, &id);
	__u32 pid = current ? link_pid(current, cookie) : 0;

	if (!site || !current || !pid)
		return 0;

	if (count_plainly(current, site, id, pid))
		return 0;

	struct thread *thread = begin_hit(registers, current, pid);

	if (!thread)
		count_missed_site(site);
	if (!thread || link_is_superseded(current, &thread->link, cookie))
		return 0;

	__u64 began_ns = cost_begin_by(current, &thread->dice);

	add_hits_under_way(current, 1);
	play_roles(thread, site, id, registers);
	add_hits_under_way(current, -1);
	cost_end(began_ns, COST_OF_SITE, id);
	return 0;
}

SEC("uretprobe.s")
int on_return(struct machine_registers *registers)
{
	__u64 now_ns = bpf_ktime_get_ns();
	struct settings *current = settings_get();
	__u64 cookie = bpf_get_attach_cookie(registers);
	struct thread *thread = thread_storage(0);

	/* Only a thread whose entry was seen has anything to close, so there is no need to ask who it is. */
	if (!current || !thread || !cookie_is_for(cookie, thread->hit.pid) ||
	    (!current->tracing && thread->hit.pid != current->self_pid))
		return 0;

	struct hit *hit = &thread->hit;
	__u64 began_ns = cost_begin_by(current, &thread->dice);

	hit->values.site_address = registers->pc;
	registers_by_dwarf_number(hit->values.registers, registers);
	hit->returned_ns = now_ns;
	hit->return_address = registers->pc;
	key_by_frame(thread, 0, registers->sp - RETURN_POPS);
	add_hits_under_way(current, 1);
	calls_close(NULL, hit, CALLS_MAX);
	add_hits_under_way(current, -1);
	cost_end(began_ns, COST_OF_RETURN_PROBE, cookie_site(cookie));
	return 0;
}
