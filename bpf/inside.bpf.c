// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The handler that times a function's calls, from each call instruction to an instruction after it. No return
 * address is ever replaced, so exceptions and moving stacks come to no harm.
 */
#include "bpf/focus.h"
#include "bpf/inside_conditions.h"
#include "bpf/site_row.h"

TASK_MAP(own_threads, struct thread);

static __always_inline __u64 stack_pointer(const struct thread *thread)
{
	return thread->values.registers[REGISTER_SP];
}

static __always_inline __u64 frame_at(const struct thread *thread, __s64 offset)
{
	return frame_of(&thread->user, stack_pointer(thread) + offset);
}

/* 0 if a return probe has replaced it. */
static __always_inline __u64 return_address_of(const struct thread *thread, __u64 entry_sp)
{
	__u64 address = return_address_at(thread->values.registers, entry_sp);

	return address == pending_trampoline(bpf_get_current_task_btf()) ? 0 : address;
}

static __always_inline bool may_be_same(__u64 return_address, __u64 other)
{
	return return_address == other || !return_address || !other;
}

__noinline __u64 follow_recipe(const struct thread *thread, const struct recipe *recipe)
{
	if (!thread || !recipe || !recipe->exists)
		return 0;

	const __u64 *registers = thread->values.registers;
	__u64 base = recipe->base == NO_BASE ? thread->values.site_address : registers[recipe->base % REGISTERS];
	__u64 result = base + registers[recipe->index % REGISTERS] * recipe->scale + recipe->offset;

	if (recipe->loads)
		read_user(&result, sizeof(result), result);
	return result;
}

/* Whether the level above has just made this very call. Its holder is then the thread's. */
static __always_inline bool comes_down_chain(struct thread *thread, const struct inside_site *row,
                                             union inside_hook hook, __u64 frame, __u64 return_address)
{
	struct made_call *call = find_open(thread, kind_of_call(hook.call), frame, hook.parent);

	if (!call || call->call != hook.call || call->entered_level ||
	    !may_be_same(call->return_address, return_address))
		return false;
	if (hook.flags & INSIDE_CHECKS_TARGET &&
	    call->target != thread->values.site_address - row->site.past_entry)
		return false;
	call->entered_level = hook.level;
	take_holder(thread, call->holder);
	return true;
}

/* What an earlier visit in this frame still holds was unwound, and has passed nothing. */
static __always_inline bool begins_chain(struct thread *thread, union inside_hook hook, __u64 frame)
{
	take_holder(thread, hook.flags & INSIDE_HOLDS ? holder_of(frame, hook.level) : 0);
	if (hook.flags & INSIDE_HOLDS)
		settle_held(thread, false);
	return passes_at_entry(thread, hook) && (!(hook.flags & INSIDE_HOLDS) || hold_visit(thread, hook.plan));
}

__noinline int play_enter(struct thread *thread, const struct inside_site *row, __u64 hook_bits)
{
	if (!thread || !row)
		return 0;

	union inside_hook hook = {.bits = hook_bits};
	__u64 frame = frame_at(thread, row->site.stack_depth);
	__u64 return_address = return_address_of(thread, stack_pointer(thread) + row->site.stack_depth);

	if (hook.flags & INSIDE_IS_FIRST ? begins_chain(thread, hook, frame)
	                                 : comes_down_chain(thread, row, hook, frame, return_address))
		visit_begin(thread, hook.level, frame, return_address, false);
	else
		remove_open(thread, OPEN_VISIT, frame, hook.level);
	take_holder(thread, 0);
	if (hook.flags & INSIDE_NAMES_CALLERS && return_address)
		count_beginning(thread, hook.level, CALL_CALLERS, return_address);
	return 0;
}

__noinline int play_call(struct thread *thread, const struct inside_site *row, __u64 hook_bits)
{
	if (!thread || !row || !thread->user.jumps)
		return 0;

	union inside_hook hook = {.bits = hook_bits};
	bool is_tail = hook.call & CALL_IS_TAIL;
	__u64 frame = frame_at(thread, is_tail ? 0 : -RETURN_POPS);
	__u64 caller_frame =
		is_tail ? frame : frame_of(&thread->user, follow_recipe(thread, &row->frame_address) - RETURN_POPS);

	const struct visit *visit = visit_at(thread, caller_frame, hook.level);

	take_holder(thread, visit ? visit->holder : 0);
	if (!visit && !(hook.flags & INSIDE_ADOPTS && visit_begin(thread, hook.level, caller_frame, 0, true))) {
		remove_open(thread, kind_of_call(hook.call), frame, hook.level);
		return 0;
	}

	struct made_call *call = &thread->opening.call;

	*call =
		(struct made_call){caller_frame, thread->now.ns, .holder = thread->holder.visit, .call = hook.call};
	call->target = follow_recipe(thread, &row->target);
	count_beginning(thread, hook.level, call->call, call->target);
	if (hook.flags & INSIDE_ONLY_COUNTS)
		return 0;
	call->return_address = is_tail ? return_address_of(thread, stack_pointer(thread))
	                               : thread->values.site_address + row->call_length;
	visit_pause(thread, hook.level, caller_frame, false);
	keep_open(thread, kind_of_call(hook.call), frame, hook.level);
	return 0;
}

/* Back in the caller, another call that is open at the same depth has been left by a long jump. */
__noinline int play_back(struct thread *thread, __u64 hook_bits)
{
	if (!thread)
		return 0;

	union inside_hook hook = {.bits = hook_bits};
	__u64 frame = frame_at(thread, hook.frame_offset);
	const struct made_call *call = find_open(thread, OPEN_CALL_SITE, frame, hook.level);

	if (call && call->call != hook.call && hook.role == INSIDE_BACK)
		remove_open(thread, OPEN_CALL_SITE, frame, hook.level);
	else if (call && call->call == hook.call && call_end(thread, hook.level, frame, OPEN_CALL_SITE))
		visits_end(thread, frame);
	return 0;
}

__noinline int play_leave(struct thread *thread, __u64 hook_bits)
{
	if (!thread)
		return 0;

	union inside_hook hook = {.bits = hook_bits};
	__u64 frame = frame_at(thread, hook.frame_offset);
	const struct visit *visit = visit_at(thread, frame, hook.level);

	if (!visit)
		return 0;
	if (hook.flags & INSIDE_IN_CALLER && visit->return_address != thread->values.site_address - hook.distance)
		return 0;
	if (hook.flags & INSIDE_AFTER_TAIL) {
		const struct made_call *jump = find_open(thread, OPEN_TAIL_JUMP, frame, hook.level);

		if (!jump || jump->began_ns != visit->since.ns ||
		    !may_be_same(jump->return_address, return_address_of(thread, stack_pointer(thread))))
			return 0;
	}

	__u64 holder = visit->holder;

	thread->level = hook.level;
	visits_end(thread, frame);
	take_holder(thread, holder);
	if (holder)
		settle_held(thread, passes_at_return(thread));
	return 0;
}

struct site_loop {
	struct thread *thread;
	const struct inside_site *row;
	__u32 slots; /* up to the last one that has a hook */
};

static long play_hook(__u32 step, struct site_loop *loop)
{
	__u64 slot = step % loop->slots;

	PIN(slot);
	if (slot >= INSIDE_HOOKS)
		return 1;

	union inside_hook hook = {.bits = *(const volatile __u64 *)&loop->row->hooks[slot].bits};

	if (!hook.bits || hook.role != step / loop->slots)
		return 0;
	if (hook.role == INSIDE_BACK || hook.role == INSIDE_ANSWER)
		play_back(loop->thread, hook.bits);
	else if (hook.role == INSIDE_ENTER && !loop->thread->user.is_repeat)
		play_enter(loop->thread, loop->row, hook.bits);
	else if (hook.role == INSIDE_CALL)
		play_call(loop->thread, loop->row, hook.bits);
	else if (hook.role == INSIDE_LEAVE)
		play_leave(loop->thread, hook.bits);
	return 0;
}

/* A wait between reading the clocks would be charged to the wrong side of this moment. */
static __always_inline void read_clocks(struct thread *thread)
{
	struct thread_clock *own = thread->user.goroutine ? NULL : own_clock();
	const volatile struct thread_clock *clock = own;
	struct moment *now = &thread->now;

	clock_catch_up(own);
	now->thread = clock ? bpf_get_current_pid_tgid() : 0;
	now->probes_ns = thread->probes_ns;
	for (int try = 0; try < 2; try++) {
		now->waiting_ns = clock ? clock->waiting_ns : 0;
		now->blocked_ns = clock ? clock->blocked_ns : 0;
		now->ns = bpf_ktime_get_ns();
		if (!clock || clock->waiting_ns == now->waiting_ns)
			break;
	}
}

static __always_inline void play_hooks(struct thread *thread, const struct inside_site *row)
{
	struct site_loop loop = {thread, row, INSIDE_HOOKS};

	while (loop.slots > 0 && !row->hooks[loop.slots - 1].bits)
		loop.slots--;
	bpf_loop(INSIDE_ROLES * loop.slots, play_hook, &loop, 0);
}

/* The rest of this trap and the start of the next lie between their two moments, as this program does. */
static __always_inline void add_own_time(struct thread *thread, const struct trap *trap)
{
	const struct inside_site *row = trap->row;
	__u64 in_program_ns = bpf_ktime_get_ns() - thread->now.ns;

	thread->probes_ns += row->is_stepped ? trap->current->trap_ns[1] : trap->current->trap_ns[0];
	if (in_program_ns < COST_SAMPLE_MAX_NS)
		thread->probes_ns += in_program_ns;
}

SEC("uprobe.s")
int on_site(struct machine_registers *registers)
{
	struct trap trap;

	if (!trap_begin(&trap, registers, sizeof(struct inside_site)) || is_retried(trap.row, registers))
		return 0;

	struct thread *thread = thread_storage(&own_threads, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread)
		count_loss(LOSS_CALLS);
	if (!thread || !trap_admit(&trap, &thread->user))
		return 0;
	registers_by_dwarf_number(thread->values.registers, registers);
	thread->values.site_address = registers->pc;
	find_goroutine(&thread->user, thread->values.registers, trap.roles);
	thread->is_left_out = is_left_out(trap.current, 0);
	read_clocks(thread);
	play_hooks(thread, trap.row);
	trap_end(&trap, COST_OF_SITE);
	add_own_time(thread, &trap);
	return 0;
}
