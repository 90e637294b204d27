// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The handler of every probe in user code: a site's row says what its address is for. */
#include "bpf/probe_exits.h"
#include "bpf/site_row.h"

TASK_MAP(site_threads, struct thread);

/*
 * Calls that are open at a function's entry either tail-called it, or were opened by a probe that sits a few
 * instructions earlier, or will never return.
 */
static __always_inline void enter_function(struct thread *thread, const struct probe_site *row, __u32 roles)
{
	struct hit *hit = &thread->hit;
	struct call *first = calls_find(hit);
	__u64 pc = hit->values.site_address;

	if (first || roles & ROLE_HAS_EXITS)
		hit->return_address = return_address_at(hit->values.registers, thread->entry_sp);
	if (!first)
		return;

	bool is_further_on = pc - row->site.past_entry <= first->entered_pc && first->entered_pc < pc;

	if (first->return_address == hit->return_address
	        ? first->jumped || is_further_on
	        : is_same_frame(first->return_address, hit->return_address)) {
		first->jumped = false;
		first->entered_pc = pc;
	} else {
		calls_abandon(hit, first->links);
	}
}

/* The second witness that a function's callers are all known. A loop's calls are checked only once. */
__noinline int check_caller(struct thread *thread, const struct probe_site *row)
{
	if (!thread || !row)
		return 0;

	__u64 entry = thread->hit.values.site_address - row->site.past_entry;
	__u64 return_address = thread->hit.return_address;
	__u32 flags = 0;
	__s32 last_bytes = 0;

	if (is_accounted(thread->user.dice))
		account_add(thread->site, CALL_CREDIT);
	if (thread->checked_call == mix(entry, return_address))
		return 0;
	read_user(&last_bytes, sizeof(last_bytes), return_address - sizeof(last_bytes));
	if (direct_call_target(return_address, last_bytes) == entry) {
		thread->checked_call = mix(entry, return_address);
		return 0;
	}
	for (int i = 0; i < SITE_HOOKS; i++)
		flags |= row->hooks[i].flags;
	note_finding(thread->site, FOUND_STRANGER | (flags & HOOK_ENDS_IN_CALLER ? FOUND_UNSEEN : 0), row);
	return 0;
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
		enter_function(thread, row, roles);
	} else {
		/* The start of a catch opens no call, but compares its frame with those of in(). */
		hit->key.frame = thread->entry_sp;
	}
	if (roles & ROLE_CHECKS_CALLER)
		check_caller(thread, row);
	for (int i = 0; i < SITE_HOOKS; i++) {
		union hook hook = {.bits = *(const volatile __u64 *)&row->hooks[i].bits};

		/* A hook can be seen a moment before the role that it needs. */
		if (hook.flags & HOOK_ON && (roles & ROLE_OPENS || !(hook.flags & HOOK_OPENS_CALL)))
			run_hook(thread, hook.bits);
	}
	return 0;
}

/* One instruction can end the call before it, be a probe's point, and then leave its own function. */
static __always_inline void play_roles(struct thread *thread, struct probe_site *row, __u32 roles,
                                       const struct machine_registers *registers)
{
	thread->has_restored = false;
	for (__u32 role = ROLE_AFTER_CALL; role <= ROLE_BYPASS && role <= roles; role <<= 1)
		if (roles & role)
			play_end(thread, row, roles, role, registers);
	if (!thread->user.is_repeat && (roles & ROLE_OPENS || has_hooks_from(row, 0))) {
		undo_restoring(thread, registers);
		play_entry(thread, row, roles);
	}
	if (!thread->user.jumps)
		roles &= ~ROLE_TAIL_JUMP;
	for (__u32 role = ROLE_TAIL_JUMP; role <= ROLE_EXIT_UNLESS_TAKEN && role <= roles; role <<= 1)
		if (roles & role)
			play_end(thread, row, roles, role, registers);
}

/* A site with one probe that only counts, perhaps by a register, needs no scratch space. */
static __always_inline bool count_plainly(struct trap *trap)
{
	struct settings *current = trap->current;
	const struct probe_site *row = trap->row;
	union hook hook = {.bits = *(const volatile __u64 *)&row->hooks[0].bits};

	if (row->site.roles & ~(ROLE_ENTRY | ROLE_GOROUTINE) || has_hooks_from(row, 1) || current->relinking)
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
	if (row->site.roles & (ROLES_OF_RETURNS | ROLE_TAIL_JUMP))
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
	thread->site = cookie_site(trap.cookie);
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
