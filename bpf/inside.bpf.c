// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Times a function's calls, from each call instruction to an instruction after it. No return address is ever
 * replaced, so exceptions and moving stacks come to no harm.
 */
#include "bpf/inside_visits.h"

#include "bpf/cost.h"
#include "bpf/walk.h"

ARRAY_MAP(inside_sites, BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE, struct inside_site, INSIDE_SITES_MAX);
TASK_MAP(own_passes, struct pass);

static __always_inline __u64 stack_pointer(const struct pass *pass)
{
	return pass->values.registers[REGISTER_SP];
}

static __always_inline __u64 frame_at(const struct pass *pass, __s64 offset)
{
	return stack_pointer(pass) + offset - pass->stack_top;
}

/* 0 if a return probe has replaced it. */
static __always_inline __u64 return_address_of(const struct pass *pass, __u64 entry_sp)
{
	__u64 address = return_address_at(pass->values.registers, entry_sp);

	return address == pending_trampoline(bpf_get_current_task_btf()) ? 0 : address;
}

static __always_inline bool may_be_same(__u64 return_address, __u64 other)
{
	return return_address == other || !return_address || !other;
}

static __always_inline bool is_taken(const struct pass *pass, const struct inside_site *site)
{
	return site->taken_when >> pass->flags_row & 1;
}

__noinline __u64 follow_recipe(const struct pass *pass, const struct recipe *recipe)
{
	if (!pass || !recipe || !recipe->exists)
		return 0;

	const __u64 *registers = pass->values.registers;
	__u64 base = recipe->base == NO_BASE ? pass->values.site_address : registers[recipe->base % REGISTERS];
	__u64 result = base + registers[recipe->index % REGISTERS] * recipe->scale + recipe->offset;

	if (recipe->loads)
		read_user(&result, sizeof(result), result);
	return result;
}

static __always_inline bool passes_condition(struct pass *pass, __u32 id)
{
	const struct plan *plan = id ? bpf_map_lookup_elem(&plans, &id) : NULL;
	const struct settings *current = settings_get();
	struct event_record *event = &pass->values.call.event;

	if (!plan || !current)
		return true;
	event->failed = 0;
	event->pid = pass->pid;
	event->tid = current_tid(current);
	bpf_get_current_comm(event->comm, COMM_BYTES);
	return values_evaluate(&pass->values, plan, 0) == VERDICT_PASS;
}

/* Whether the level above has just made this very call. */
static __always_inline bool comes_down_chain(const struct pass *pass, const struct inside_site *site,
                                             union inside_hook hook, __u64 frame, __u64 return_address)
{
	struct visit_key key = key_at(pass, frame, hook.parent, hook.call & CALL_IS_TAIL);
	struct open_call *call = bpf_map_lookup_elem(&open_calls, &key);

	if (!call || call->call != hook.call || call->entered_level ||
	    !may_be_same(call->return_address, return_address))
		return false;
	if (hook.flags & INSIDE_CHECKS_TARGET && call->target != pass->values.site_address - site->entry_distance)
		return false;
	call->entered_level = hook.level;
	return true;
}

__noinline int play_enter(struct pass *pass, const struct inside_site *site, __u64 hook_bits)
{
	if (!pass || !site)
		return 0;

	union inside_hook hook = {.bits = hook_bits};
	__u64 frame = frame_at(pass, site->stack_depth);
	__u64 return_address = return_address_of(pass, stack_pointer(pass) + site->stack_depth);
	struct visit_key key = key_at(pass, frame, hook.level, false);

	if (hook.flags & INSIDE_IS_FIRST ? passes_condition(pass, hook.plan)
	                                 : comes_down_chain(pass, site, hook, frame, return_address))
		visit_begin(pass, hook.level, frame, return_address, false);
	else
		bpf_map_delete_elem(&visits, &key);
	if (hook.flags & INSIDE_NAMES_CALLERS && return_address)
		count_beginning(pass, hook.level, CALL_CALLERS, return_address);
	return 0;
}

__noinline int play_call(struct pass *pass, const struct inside_site *site, __u64 hook_bits)
{
	if (!pass || !site || !is_taken(pass, site))
		return 0;

	union inside_hook hook = {.bits = hook_bits};
	bool is_tail = hook.call & CALL_IS_TAIL;
	struct visit_key key = key_at(pass, frame_at(pass, is_tail ? 0 : -RETURN_POPS), hook.level, is_tail);
	struct open_call call = {};

	call.caller_frame =
		is_tail ? key.frame : follow_recipe(pass, &site->frame_address) - RETURN_POPS - pass->stack_top;
	if (!visit_at(pass, call.caller_frame, hook.level) &&
	    !(hook.flags & INSIDE_ADOPTS && visit_begin(pass, hook.level, call.caller_frame, 0, true))) {
		bpf_map_delete_elem(&open_calls, &key);
		return 0;
	}
	call.call = hook.call;
	call.target = follow_recipe(pass, &site->target);
	count_beginning(pass, hook.level, call.call, call.target);
	if (hook.flags & INSIDE_ONLY_COUNTS)
		return 0;
	call.began_ns = pass->now.ns;
	call.return_address = is_tail ? return_address_of(pass, stack_pointer(pass))
	                              : pass->values.site_address + site->call_length;
	visit_pause(pass, hook.level, call.caller_frame, false);
	if (bpf_map_update_elem(&open_calls, &key, &call, BPF_ANY))
		count_loss(LOSS_CALLS);
	return 0;
}

/* Back in the caller, another call that is open at the same depth has been left by a long jump. */
__noinline int play_back(struct pass *pass, __u64 hook_bits)
{
	if (!pass)
		return 0;

	union inside_hook hook = {.bits = hook_bits};
	struct visit_key key = key_at(pass, frame_at(pass, hook.frame_offset), hook.level, false);
	const struct open_call *call = bpf_map_lookup_elem(&open_calls, &key);

	if (call && call->call != hook.call && hook.role == INSIDE_BACK)
		bpf_map_delete_elem(&open_calls, &key);
	else if (call && call->call == hook.call && call_end(pass, hook.level, key.frame, false))
		visits_end(pass, key.frame);
	return 0;
}

__noinline int play_leave(struct pass *pass, __u64 hook_bits)
{
	if (!pass)
		return 0;

	union inside_hook hook = {.bits = hook_bits};
	struct visit_key key = key_at(pass, frame_at(pass, hook.frame_offset), hook.level, true);
	const struct visit *visit = visit_at(pass, key.frame, hook.level);

	if (!visit)
		return 0;
	if (hook.flags & INSIDE_IN_CALLER && visit->return_address != pass->values.site_address - hook.distance)
		return 0;
	if (hook.flags & INSIDE_AFTER_TAIL) {
		const struct open_call *jump = bpf_map_lookup_elem(&open_calls, &key);

		if (!jump || jump->began_ns != visit->since.ns ||
		    !may_be_same(jump->return_address, return_address_of(pass, stack_pointer(pass))))
			return 0;
	}
	pass->level = hook.level;
	return visits_end(pass, key.frame);
}

struct site_loop {
	struct pass *pass;
	const struct inside_site *site;
	bool is_repeat;
};

static long play_hook(__u32 step, struct site_loop *loop)
{
	__u64 slot = step % INSIDE_HOOKS;

	PIN(slot);
	if (slot >= INSIDE_HOOKS)
		return 1;

	union inside_hook hook = {.bits = *(const volatile __u64 *)&loop->site->hooks[slot].bits};

	if (!hook.bits || hook.role != step / INSIDE_HOOKS)
		return 0;
	if (hook.role == INSIDE_BACK || hook.role == INSIDE_ANSWER)
		play_back(loop->pass, hook.bits);
	else if (hook.role == INSIDE_ENTER && !loop->is_repeat)
		play_enter(loop->pass, loop->site, hook.bits);
	else if (hook.role == INSIDE_CALL)
		play_call(loop->pass, loop->site, hook.bits);
	else if (hook.role == INSIDE_LEAVE)
		play_leave(loop->pass, hook.bits);
	else if (hook.role == INSIDE_REPEAT && is_taken(loop->pass, loop->site))
		loop->pass->repeating_site = hook.repeated_site;
	return 0;
}

/* A wait between reading the clocks would be charged to the wrong side of this moment. */
static __always_inline void read_clocks(struct pass *pass)
{
	const volatile struct thread_clock *clock = pass->goroutine ? NULL : own_clock();
	struct moment *now = &pass->now;

	now->thread = clock ? bpf_get_current_pid_tgid() : 0;
	for (int try = 0; try < 2; try++) {
		now->waiting_ns = clock ? clock->waiting_ns : 0;
		now->blocked_ns = clock ? clock->blocked_ns : 0;
		now->ns = bpf_ktime_get_ns();
		if (!clock || clock->waiting_ns == now->waiting_ns)
			break;
	}
}

SEC("uprobe.s")
int on_inside_site(struct machine_registers *registers)
{
	const struct settings *current = settings_get();
	__u64 cookie = bpf_get_attach_cookie(registers);
	__u32 id = cookie_site(cookie);
	const struct inside_site *site = bpf_map_lookup_elem(&inside_sites, &id);
	__u32 pid = current ? link_pid(current, cookie) : 0;

	if (!site || !current || !pid)
		return 0;

	struct pass *pass =
		bpf_task_storage_get(&own_passes, bpf_get_current_task_btf(), NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!pass) {
		count_loss(LOSS_CALLS);
		return 0;
	}
	if (link_is_superseded(current, &pass->link, cookie))
		return 0;

	struct site_loop loop = {pass, site, pass->repeating_site == id};
	__u64 began_ns = cost_begin(current);

	registers_by_dwarf_number(pass->values.registers, registers);
	pass->values.site_address = registers->pc;
	pass->pid = pid;
	pass->flags_row = flags_row(registers);
	pass->repeating_site = 0;
	pass->goroutine = site->in_go ? pass->values.registers[REGISTER_GOROUTINE] : 0;
	pass->stack_top = 0;
	if (pass->goroutine)
		read_user(&pass->stack_top, sizeof(pass->stack_top), pass->goroutine + sizeof(__u64));
	read_clocks(pass);
	bpf_loop(INSIDE_ROLES * INSIDE_HOOKS, play_hook, &loop, 0);
	cost_end(began_ns, COST_OF_INSIDE_SITE, id);
	return 0;
}
