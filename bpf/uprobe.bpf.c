// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The handler of every probe in user code: a site's row says what its address is for. */
#include "bpf/user_trap.h"

#include "bpf/hit.h"
#include "bpf/site_row.h"

struct thread {
	struct user_thread user;
	__u32 caller_use;
	__u64 entry_sp;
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

static __always_inline void key_by_frame(struct thread *thread, __u32 roles, __u64 entry_sp)
{
	thread->entry_sp = entry_sp;
	find_goroutine(&thread->user, thread->hit.values.registers, roles);
	thread->hit.key = frame_key(&thread->user, frame_of(&thread->user, entry_sp), OPEN_PROBED_CALL, 0);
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
	if (first->return_address == hit->return_address
	        ? first->jumped
	        : is_same_frame(first->return_address, hit->return_address))
		first->jumped = false;
	else
		calls_abandon(hit, first->links);
}

static __always_inline void jump_to_function(struct hit *hit)
{
	struct call *first = calls_find(hit);

	if (first && is_same_frame(first->return_address, hit->return_address))
		first->jumped = true;
}

__noinline int close_calls(struct thread *thread)
{
	if (thread)
		calls_close(NULL, &thread->hit, CALLS_MAX);
	return 0;
}

__noinline int count_return(struct probe_site *row)
{
	if (!row || __sync_fetch_and_add(&row->site.returns, 1) != BUSY_RETURNS - 1)
		return 0;
	for (int i = 0; i < SITE_HOOKS; i++) {
		struct busy_record record = {.type = RECORD_BUSY_PROBE, .probe = row->hooks[i].probe};

		if (row->hooks[i].flags & HOOK_DISPENSABLE &&
		    bpf_ringbuf_output(&records, &record, sizeof(record), 0))
			row->site.returns = 0;
	}
	return 0;
}

static __always_inline void return_from_function(struct thread *thread, struct probe_site *row)
{
	struct hit *hit = &thread->hit;
	const struct call *first = calls_find(hit);

	if (first && is_same_frame(first->return_address, hit->return_address)) {
		close_calls(thread);
		if (row->site.returns < BUSY_RETURNS)
			count_return(row);
		return;
	}
	if (first)
		calls_abandon(hit, first->links);
	for (int i = 0; i < SITE_HOOKS; i++) {
		union hook hook = {.bits = *(const volatile __u64 *)&row->hooks[i].bits};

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

static __always_inline void begin_hit(struct thread *thread, const struct machine_registers *registers)
{
	thread->hit.pid = thread->user.pid;
	thread->hit.tid = thread->user.tid;
	thread->hit.values.site_address = registers->pc;
	registers_by_dwarf_number(thread->hit.values.registers, registers);
}

__noinline int play_entry(struct thread *thread, const struct probe_site *row, __u32 roles)
{
	if (!thread || !row)
		return 0;

	struct hit *hit = &thread->hit;

	thread->caller_use = roles & ROLE_ENTRY ? CALLER_IF_NO_RULE : CALLER_UNKNOWN;
	thread->entry_sp = hit->values.registers[REGISTER_SP] + row->site.stack_depth;
	hit->return_address = 0;
	if (roles & ROLE_OPENS) {
		key_by_frame(thread, roles, thread->entry_sp);
		enter_function(thread, roles);
	}
	for (int i = 0; i < SITE_HOOKS; i++) {
		union hook hook = {.bits = *(const volatile __u64 *)&row->hooks[i].bits};

		/* A hook can be seen a moment before the role that it needs. */
		if (hook.flags & HOOK_ON && (roles & ROLE_OPENS || !(hook.flags & HOOK_OPENS_CALL)))
			run_hook(thread, hook.bits);
	}
	return 0;
}

static __always_inline void play_roles(struct thread *thread, struct probe_site *row, __u32 roles,
                                       const struct machine_registers *registers)
{
	struct hit *hit = &thread->hit;

	if (!thread->user.is_repeat)
		play_entry(thread, row, roles);
	if (!(roles & ROLE_RETURN) && !(roles & ROLE_TAIL_JUMP && thread->user.jumps))
		return;

	hit->returned_ns = bpf_ktime_get_ns();
	key_by_frame(thread, roles, registers->sp);
	hit->return_address = return_address_at(hit->values.registers, registers->sp);
	if (roles & ROLE_RETURN)
		return_from_function(thread, row);
	else
		jump_to_function(hit);
}

/* A site with one probe that only counts, perhaps by a register, needs no scratch space. */
static __always_inline bool count_plainly(struct trap *trap)
{
	struct settings *current = trap->current;
	const struct probe_site *row = trap->row;
	union hook hook = {.bits = *(const volatile __u64 *)&row->hooks[0].bits};
	__u64 others = 0;

	for (int i = 1; i < SITE_HOOKS; i++)
		others |= row->hooks[i].bits;
	if (others || row->site.roles & ~(ROLE_ENTRY | ROLE_GOROUTINE) || current->relinking)
		return false;
	if ((hook.flags & ~HOOK_HIST) == (HOOK_ON | HOOK_IN_REGISTERS) && !current->hit_limit &&
	    !current->focus.since_ns && !current->by_process) {
		trap->began_ns = cost_begin(current);
		if (!count_from_registers(current, trap->registers, hook.bits))
			return false;
		trap_end(trap, COST_OF_SITE);
		return true;
	}
	if (hook.flags != HOOK_ON || hook.plan)
		return false;

	trap->began_ns = cost_begin(current);
	add_hits_under_way(current, 1);
	count_hit(current, hook.probe, trap->pid);
	add_hits_under_way(current, -1);
	trap_end(trap, COST_OF_SITE);
	return true;
}

static __always_inline void count_missed_site(const struct probe_site *row)
{
	for (int i = 0; i < SITE_HOOKS; i++)
		if (row->hooks[i].flags & HOOK_ON)
			count_loss(LOSS_HITS);
	if (row->site.roles & (ROLE_RETURN | ROLE_TAIL_JUMP))
		count_loss(LOSS_CALLS);
}

SEC("uprobe.s")
int on_site(struct machine_registers *registers)
{
	struct trap trap;

	if (!trap_begin(&trap, registers, sizeof(struct probe_site)) || is_retried(trap.row, registers) ||
	    count_plainly(&trap))
		return 0;

	struct thread *thread = thread_storage(&site_threads, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread)
		count_missed_site(trap.row);
	if (!thread || !trap_admit(&trap, &thread->user))
		return 0;
	begin_hit(thread, registers);
	add_hits_under_way(trap.current, 1);
	play_roles(thread, trap.row, trap.roles, registers);
	add_hits_under_way(trap.current, -1);
	trap_end(&trap, COST_OF_SITE);
	return 0;
}

SEC("uretprobe.s")
int on_return(struct machine_registers *registers)
{
	__u64 now_ns = bpf_ktime_get_ns();
	struct thread *thread = thread_storage(&site_threads, 0);
	struct trap trap;

	if (!thread || !trap_begin_return(&trap, registers, &thread->user))
		return 0;
	begin_hit(thread, registers);
	thread->hit.returned_ns = now_ns;
	thread->hit.return_address = registers->pc;
	key_by_frame(thread, 0, registers->sp - RETURN_POPS);
	add_hits_under_way(trap.current, 1);
	calls_close(NULL, &thread->hit, CALLS_MAX);
	add_hits_under_way(trap.current, -1);
	trap_end(&trap, COST_OF_RETURN_PROBE);
	return 0;
}
