// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Serves all system calls from the two raw tracepoints; a part of kernel.bpf.c. An exit closes whatever its
 * thread has open, so one whose entry was not seen, as in a new child, does nothing.
 *
 * These programs cannot wait for a page. A hit that needs an absent one is put off until the exit, by when
 * the kernel has read the argument itself.
 */
#pragma once

#include "bpf/shared_syscalls.h"

#define SYSCALL_SCOPE (KERNEL_SCOPE | 1ULL << 62)
/* No page below this address will ever be there. */
#define LOWEST_MAPPING 4096
#define ALL_VALUES ((1U << PLAN_VALUES) - 1)

ARRAY_MAP(syscall_rows, BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE, struct syscall_row, SYSCALL_ROWS);

static __always_inline const struct machine_registers *current_registers(void)
{
	return (const struct machine_registers *)bpf_task_pt_regs(bpf_get_current_task_btf());
}

static __always_inline const struct syscall_row *syscall_row_at(__u32 index)
{
	return bpf_map_lookup_elem(&syscall_rows, &index);
}

static __always_inline __u32 syscall_row_of(__u64 number)
{
	if (syscall_is_compat(bpf_get_current_task_btf(), current_registers()))
		return SYSCALL_ROW_COMPAT;

	const struct syscall_row *row = number < SYSCALL_NUMBERS ? syscall_row_at(number) : NULL;

	return row && row->traits & SYSCALL_IS_NAMED ? number : SYSCALL_ROW_UNKNOWN;
}

/* By the task and not by its id, which changes when a thread other than the main one execs. */
static __always_inline struct call_key syscall_key(__u32 pid, enum open_kind kind)
{
	return (struct call_key){
		.frame = bpf_get_current_task(), .scope = SYSCALL_SCOPE, .pid = pid, .kind = kind};
}

/* How many hooks the current thread has waiting for its exit. */
__noinline __u32 syscall_links(__u32 pid, __u32 kind)
{
	struct call_key key = syscall_key(pid, kind);
	const struct call *first = call_find(&key);

	return first ? first->links : 0;
}

static __always_inline struct scratch *begin_syscall(struct settings *current, __u32 pid)
{
	struct scratch *scratch = open_scratch(current, claim_any_scratch(), pid);

	if (!scratch)
		return NULL;
	scratch->is_system_call = true;
	scratch->hit.key = syscall_key(pid, OPEN_PROBED_CALL);
	registers_by_dwarf_number(scratch->hit.values.registers, current_registers());
	return scratch;
}

/* Fetches the entry's values, and tells whether one failed at an address that may yet be paged in. */
static __always_inline bool must_wait_for_page(struct hit *hit, const struct plan *plan)
{
	const struct event_record *event = &hit->values.call.event;

	if (values_evaluate(&hit->values, plan, 0) == VERDICT_FAIL || !event->failed)
		return false;
	for (__u32 i = 0; i < PLAN_VALUES; i++)
		if (event->failed >> i & 1 && (__s64)event->values[i] >= LOWEST_MAPPING)
			return true;
	return false;
}

static long enter_hook(__u32 slot, struct hit_loop *loop)
{
	struct hit *hit = loop->hit;
	const struct syscall_row *row = syscall_row_at(hit->values.site_address);

	if (!row || slot >= SITE_HOOKS)
		return 1;

	union hook hook = {.bits = *(const volatile __u64 *)&row->hooks[slot].bits};
	const struct plan *plan = plan_of(hook);

	if (!hook.bits)
		return 0;
	begin_event(hit, hook);
	if (plan && must_wait_for_page(hit, plan) && !(row->traits & SYSCALL_NEVER_RETURNS)) {
		hit->key.kind = OPEN_POSTPONED_HIT;
		call_open(hit);
		hit->key.kind = OPEN_PROBED_CALL;
		return 0;
	}
	hit->values.settled = ALL_VALUES;
	hit_run(loop->context, hit, hook);
	hit->values.settled = 0;
	return 0;
}

/* What is open at an entry has had an exit that the kernel ran no program for. */
__noinline int note_missed_exit(struct hit *hit)
{
	if (!hit)
		return 0;
	hit->key.kind = OPEN_POSTPONED_HIT;
	for (__u32 link = 0; link < SITE_HOOKS && call_take(hit, link); link++) {
		count_loss(LOSS_HITS);
		call_leave_journal(&hit->values.call);
	}
	hit->key.kind = OPEN_PROBED_CALL;
	if (calls_find(hit)) {
		count_loss(LOSS_CALLS);
		calls_abandon(hit, SITE_HOOKS);
	}
	return 0;
}

/* A launched command is traced from the execve that starts it. */
static __always_inline bool syscall_is_traced(const struct settings *current, __u32 pid, __u32 traits)
{
	return current_is_traced(current, pid) ||
	       (traits & SYSCALL_EXECUTES && is_traced(current, pid, PROCESS_HELD));
}

SEC("raw_tp/sys_enter")
int on_syscall_entry(struct bpf_raw_tracepoint_args *context)
{
	struct settings *current = settings_get();
	__u64 number = context->args[1];
	__u32 index = syscall_row_of(number);
	const struct syscall_row *row = syscall_row_at(index);

	if (!current || !row)
		return 0;

	__u32 pid = current_pid(current);
	__u32 slots = row->slots && syscall_is_traced(current, pid, row->traits) ? row->slots : 0;
	bool has_missed_exit = syscall_links(pid, OPEN_PROBED_CALL) | syscall_links(pid, OPEN_POSTPONED_HIT);
	struct scratch *scratch = slots || has_missed_exit ? begin_syscall(current, pid) : NULL;

	if (!scratch)
		return 0;

	struct hit_loop loop = {.hit = &scratch->hit, .context = context};

	if (has_missed_exit)
		note_missed_exit(&scratch->hit);
	/* A call keeps these two for its exit, by when the result may have taken the argument's register. */
	scratch->hit.values.site_address = index;
	scratch->hit.return_address = scratch->hit.values.registers[REGISTER_SYSCALL_ARGUMENT];
	scratch->hit.values.registers[REGISTER_SYSCALL_NUMBER] = number;
	bpf_loop(slots, enter_hook, &loop, 0);
	release_scratch(scratch, COST_OF_KERNEL_ENTRY, scratch->hit.values.call.event.hook.probe);
	return 0;
}

/* A bit for each value that is read straight from this register, in this layout. */
__noinline __u64 find_arguments(const struct plan *plan, __u32 base_register, __u32 string_layout)
{
	__u64 found = 0;

	for (__u32 i = 0; i < PLAN_VALUES && plan; i++) {
		const struct fetch *fetch = &plan->fetch[i];
		__u64 differences = (fetch->base ^ FETCH_REGISTER) | fetch->loads | fetch->offsets[0] |
		                    (fetch->base_register ^ base_register) | (fetch->string_layout ^ string_layout);

		/* Without a branch, which the verifier would follow both ways for each value. */
		found |= (opaque(differences | -differences) >> 63 ^ 1) << i;
	}
	return found;
}

/* Sets the registers and the values that are settled, for a second try at those that failed at the entry. */
__noinline int prepare_second_try(struct values *values, __u64 result)
{
	if (!values)
		return 0;

	struct event_record *event = &values->call.event;
	const struct syscall_row *row = syscall_row_at(values->call.entry_pc);
	const struct plan *plan = plan_of(event->hook);
	__u64 retried = event->failed;

	values->registers[REGISTER_SYSCALL_ARGUMENT] = values->call.return_address;
	if (row && plan && row->traits & SYSCALL_EXECUTES && result == 0) {
		const struct mm_struct *memory = bpf_get_current_task_btf()->mm;
		bool names_program = row->traits & SYSCALL_NAMES_PROGRAM;
		__u32 list = names_program ? REGISTER_SECOND_ARGUMENT : REGISTER_THIRD_ARGUMENT;

		retried &= find_arguments(plan, list, FETCH_STRING_ARGV) |
		           (names_program ? find_arguments(plan, REGISTER_SYSCALL_ARGUMENT, FETCH_STRING_PLAIN) : 0);
		/* The kernel has copied the path to just above the new program's environment, and argv to after argc.
		 */
		values->registers[REGISTER_SYSCALL_ARGUMENT] = memory->env_end;
		values->registers[REGISTER_SECOND_ARGUMENT] = values->registers[REGISTER_THIRD_ARGUMENT] =
			memory->start_stack + sizeof(__u64);
	}
	values->settled = ~retried;
	event->failed &= ~retried;
	return 0;
}

/* If the hook has just opened a call, that began at the entry. */
__noinline int backdate_call(const struct hit *hit, __u64 hook_bits, __u64 entered_ns)
{
	const struct call *first = hit ? calls_find(hit) : NULL;

	if (!hit || !first)
		return 0;

	struct call_key key = key_of_link(hit, first->links - 1);
	struct call *last = call_find(&key);

	if (last && last->event.hook.bits == hook_bits)
		last->event.time_ns = entered_ns;
	return 0;
}

static long resume_hook(__u32 link, struct hit_loop *loop)
{
	struct hit *hit = loop->hit;

	hit->key.kind = OPEN_POSTPONED_HIT;

	bool is_there = call_take(hit, link);

	hit->key.kind = OPEN_PROBED_CALL;
	if (!is_there)
		return 0;

	union hook hook = hit->values.call.event.hook;
	__u64 entered_ns = hit->values.call.event.time_ns;

	prepare_second_try(&hit->values, ((struct bpf_raw_tracepoint_args *)loop->context)->args[1]);
	hit_run(loop->context, hit, hook);
	hit->values.settled = 0;
	/* The call that has taken over the mark, if any, has opened the journal once more. */
	call_leave_journal(&hit->values.call);
	backdate_call(hit, hook.bits, entered_ns);
	return 0;
}

SEC("raw_tp/sys_exit")
int on_syscall_exit(struct bpf_raw_tracepoint_args *context)
{
	struct settings *current = settings_get();

	if (!current || !current->tracing)
		return 0;

	__u32 pid = current_pid(current);
	__u32 postponed = syscall_links(pid, OPEN_POSTPONED_HIT);

	if (!postponed && !syscall_links(pid, OPEN_PROBED_CALL))
		return 0;

	__u64 now = bpf_ktime_get_ns();
	struct scratch *scratch = begin_syscall(current, pid);

	if (!scratch)
		return 0;

	struct hit_loop loop = {.hit = &scratch->hit, .context = context};

	bpf_loop(postponed, resume_hook, &loop, 0);
	scratch->hit.returned_ns = now;
	scratch->hit.values.registers[REGISTER_RESULT] = context->args[1];
	calls_close(context, &scratch->hit, SITE_HOOKS);
	release_scratch(scratch, COST_OF_KERNEL_RETURN, scratch->hit.values.call.event.hook.probe);
	return 0;
}
