// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Captures and counts stacks. In order: stack_begin(); stack_add_kernel_frames() if there are any; either
 * stack_start_in_task() or the caller's own unwinder->start with has_user_stack; stack_finish(); then
 * stack_count(), or stack_send_once() where the id is kept for a later stack_count_sent().
 */
#pragma once

#include "bpf/mapping_report.h"
#include "bpf/python.h"
#include "bpf/stack_fingerprint.h"
#include "bpf/tally.h"

static __always_inline void stack_begin(struct unwinder *unwinder, __u32 pid)
{
	unwinder->stack.type = RECORD_STACK;
	unwinder->stack.pid = pid;
	unwinder->stack.id = 0;
	unwinder->stack.depth = 0;
	unwinder->stack.end = END_COMPLETE;
	unwinder->stack.by_process = 0;
	unwinder->stack.thread.words[0] = 0;
	unwinder->stack.wake_up = (struct wake_up){};
	unwinder->stack.is_sample = false;
	unwinder->has_user_stack = false;
	unwinder->is_lasting = false;
}

/* The first of them is exact; the rest are return addresses as the kernel gives them. */
static __always_inline void stack_add_kernel_frames(struct unwinder *unwinder, void *context, __u32 skipped)
{
	long bytes = bpf_get_stack(context, unwinder->stack.frames, KERNEL_FRAMES_MAX * sizeof(__u64),
	                           skipped & BPF_F_SKIP_FIELD_MASK);

	unwinder->stack.depth = bytes > 0 ? bytes / sizeof(__u64) : 0;
}

/* The most that a stepped instruction, or the code that return probes return to, takes up. */
#define PROBE_CODE_BYTES 32

/* User probes make a task run in a page of the kernel's. This moves the start to the code that it stands for.
 */
static __always_inline void leave_probe_page(struct walk_start *start, struct task_struct *task)
{
	struct uprobe_task *probed = BPF_CORE_READ(task, utask);

	if (!probed)
		return;

	struct return_instance *pending = BPF_CORE_READ(probed, return_instances);
	__u64 into_step = start->pc - BPF_CORE_READ(probed, xol_vaddr);

	if (BPF_CORE_READ(probed, active_uprobe) && into_step < PROBE_CODE_BYTES) {
		start->pc = BPF_CORE_READ(probed, vaddr) + into_step;
	} else if (pending && start->pc - pending_trampoline(task) < PROBE_CODE_BYTES) {
		start->pc = without_signature(BPF_CORE_READ(pending, orig_ret_vaddr)) - 1;
		start->registers[REGISTER_SP] = BPF_CORE_READ(pending, stack) + RETURN_POPS;
	}
}

/* Whether execve has replaced the task's memory, and the new program has yet to run. */
static __always_inline bool is_between_programs(struct task_struct *task, __u64 sp)
{
	return !task->mm->end_code ||
	       (sp == task->mm->start_stack && BPF_CORE_READ_BITFIELD_PROBED(task, in_execve));
}

/* False for a 32-bit task. They go by way of the window, since arm64's would take half of a program's stack.
 */
static __always_inline bool take_user_registers(struct unwinder *unwinder, struct task_struct *task)
{
	struct machine_registers *registers = __builtin_assume_aligned(unwinder->window, sizeof(__u64));
	bool is_read =
		!bpf_probe_read_kernel(registers, sizeof(*registers), (const void *)bpf_task_pt_regs(task));

	registers_by_dwarf_number(unwinder->start.registers, registers);
	unwinder->start.pc = registers->pc;
	return is_read && registers_are_native(registers);
}

/* Starts the user part where the current task entered the kernel. A kernel thread has none. */
__noinline int stack_start_in_task(struct unwinder *unwinder)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!unwinder || task->flags & (PF_KTHREAD | PF_IO_WORKER) || !task->mm)
		return 0;
	if (!take_user_registers(unwinder, task)) {
		unwinder->stack.end = END_FOREIGN;
		return 0;
	}
	if (is_between_programs(task, unwinder->start.registers[REGISTER_SP])) {
		unwinder->stack.end = END_IN_EXEC;
		return 0;
	}
	leave_probe_page(&unwinder->start, task);
	unwinder->start.caller_use = CALLER_UNKNOWN;
	unwinder->has_user_stack = true;
	return 0;
}

/* Tells the engine what unwinder->stack.id stands for. */
__noinline int stack_send(struct unwinder *unwinder)
{
	if (!unwinder)
		return false;

	__u64 depth = unwinder->stack.depth;

	PIN(depth);
	if (depth > FRAMES_MAX)
		return false;
	BPF_CORE_READ_STR_INTO(&unwinder->stack.comm, (struct task_struct *)bpf_get_current_task(), group_leader,
	                       comm);
	return bpf_ringbuf_output(&records, &unwinder->stack,
	                          __builtin_offsetof(struct stack_record, frames) + depth * sizeof(__u64),
	                          0) == 0;
}

static long hash_kernel_frame(__u32 index, struct walk_loop *loop)
{
	struct stack_record *stack = &loop->unwinder->stack;

	stack->id = mix(stack->id, stack->frames[index % (KERNEL_FRAMES_MAX + 1)]);
	return 0;
}

static __always_inline bool send_copy(struct unwinder *unwinder)
{
	/* In an epilogue, the rules still name slots that have just been popped. */
	__u64 base = unwinder->start.registers[REGISTER_SP] - RED_ZONE;
	__u64 length = stack_extent((struct task_struct *)bpf_get_current_task(), base);

	send_other_go_stack(unwinder, length);
	return send_memory(unwinder, RECORD_STACK_COPY, base, length);
}

/* Gives the stack its id. One that the engine must walk has been sent already. False if it is lost. */
__noinline int stack_finish(struct unwinder *unwinder)
{
	const struct settings *current = settings_get();
	struct walk_loop loop = {.unwinder = unwinder};

	if (!unwinder || !current)
		return false;

	struct stack_record *stack = &unwinder->stack;
	__u16 kernel_frames = stack->depth;

	if (kernel_frames)
		bpf_loop(kernel_frames, hash_kernel_frame, &loop, 0);
	if (kernel_frames == KERNEL_FRAMES_MAX)
		stack->end = END_TOO_DEEP;
	else if (unwinder->has_user_stack)
		walk_user_stack(unwinder, current);
	if (current->has_interpreters && unwinder->has_user_stack && find_own_python_frame(unwinder))
		add_own_python_frames(unwinder);

	stack->by_process |= current->by_process * GROUPED_ON_REQUEST;
	if (stack->end != END_NEEDS_ENGINE) {
		stack->id = mix(mix(stack->id, stack->end + 1),
		                stack->by_process ? (__u64)stack->by_process << 32 | stack->pid : 0);
		stack->id = shared_id(stack->id);
		return true;
	}
	known_caller(&unwinder->start);
	if (identify_copy(unwinder))
		return true;
	/* Most lasting stacks are never asked for, so their copies must not crowd out the calls that are. */
	if (unwinder->is_lasting && records_fill_eighths() >= 4)
		return false;
	report_mappings(unwinder, current);
	return stack_send(unwinder) && send_copy(unwinder) && remember_copy(unwinder);
}

/* After stack_finish(): makes sure that the engine knows the id. False if there was no room. */
__noinline int stack_send_once(struct unwinder *unwinder)
{
	if (!unwinder)
		return false;

	__u64 id = unwinder->stack.id;
	__u8 is_sent = false;

	if (id & STACK_ID_COPIED)
		return true;

	__u8 *known = bpf_map_lookup_elem(&sent_stacks, &id);

	if (!known) {
		bpf_map_update_elem(&sent_stacks, &id, &is_sent, BPF_NOEXIST);
		known = bpf_map_lookup_elem(&sent_stacks, &id);
	}
	if (!known || *known)
		return known != NULL;
	is_sent = stack_send(unwinder);
	if (is_sent)
		*known = true;
	else
		bpf_map_delete_elem(&sent_stacks, &id);
	return is_sent;
}

/* Adds one and a weight to the tally of the stack just taken. False if there was no room. */
__noinline int stack_count(struct unwinder *unwinder, __u32 owner, __u64 group, __u64 weight)
{
	const struct settings *current = settings_get();

	if (!current || !unwinder)
		return false;

	struct tally_key key = tally_key_of(current, owner, TALLY_STACK, unwinder->stack.id);

	key.group = group;
	if (key.item & STACK_ID_COPIED)
		return tally_credit(&key, weight);

	struct tally *tally = stack_tally_find(&key);

	/* With the ring full, the count is kept and the frames go with a later hit. */
	return stack_tally_add(tally, tally && (tally->frames_sent || stack_send_once(unwinder)), weight);
}
