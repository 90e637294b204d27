// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a probe's site does where a function is left: at a return, a stand-in for one, or a tail jump. */
#pragma once

#include "bpf/probe_thread.h"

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

/* Tells the engine which of the calls at a busy return could do without it. */
__noinline int report_spare_exits(struct hit *hit)
{
	for (__u32 link = 0; hit && link < SITE_HOOKS; link++) {
		struct call_key key = key_of_link(hit, link);
		const struct call *call = call_find(&key);

		if (call && call->event.hook.flags & HOOK_HAS_SPARE_EXITS)
			report_probe(call->event.hook.probe);
	}
	return 0;
}

enum ending {
	ENDS_NOTHING,
	ENDS_OPEN_CALLS,
	ENDS_UNSEEN_CALL,
};

/* The calls at hit->key may be ones that were unwound, and not this frame's. */
static __always_inline enum ending find_returning_calls(struct hit *hit, struct probe_site *row, __u32 role)
{
	const struct call *first = calls_find(hit);

	if (first && is_same_frame(first->return_address, hit->return_address)) {
		if (role == ROLE_RETURN && ++row->site.returns % BUSY_RETURNS == 0)
			report_spare_exits(hit);
		return ENDS_OPEN_CALLS;
	}
	if (first)
		calls_abandon(hit, first->links);
	return role == ROLE_AFTER_CALL ? ENDS_NOTHING : ENDS_UNSEEN_CALL;
}

static __always_inline void report_stray_return(struct hit *hit, const struct probe_site *row)
{
	for (int i = 0; i < SITE_HOOKS; i++) {
		union hook hook = {.bits = *(const volatile __u64 *)&row->hooks[i].bits};

		if (hook.flags & HOOK_STRAY_RETURN)
			hit_stray_return(hit, hook.bits);
	}
}

/* A bypass finds only calls that were unwound. It may also be too busy to be worth its probe. */
static __always_inline void pass_bypass(struct thread *thread, const struct stand_in *bypass)
{
	const struct call *first = calls_find(&thread->hit);

	if (first)
		calls_abandon(&thread->hit, first->links);
	if (is_accounted(thread->user.dice) && account_add(bypass->entry_site, -1))
		note_finding(thread->site, FOUND_TOO_BUSY, site_row(bypass->entry_site, sizeof(struct probe_site)));
}

static __always_inline void undo_restoring(struct thread *thread, const struct machine_registers *registers)
{
	if (thread->has_restored)
		registers_by_dwarf_number(thread->hit.values.registers, registers);
	thread->has_restored = false;
}

/* Gives an enum ending, and leaves the hit's registers as they are at the return. */
__noinline int reach_end(struct thread *thread, struct probe_site *row, __u32 roles, __u32 role)
{
	if (!thread || !row)
		return ENDS_NOTHING;

	struct hit *hit = &thread->hit;
	__u64 return_address = 0;
	const struct stand_in *stand_in = role & ROLES_OF_STAND_INS ? stand_in_find(thread->site, role) : NULL;

	if (role & ROLES_OF_STAND_INS && !(stand_in && stand_in->leads_when >> thread->flags_row & 1))
		return ENDS_NOTHING;
	if (role & ROLES_OF_RETURNS)
		hit->returned_ns = bpf_ktime_get_ns();
	if (stand_in) {
		thread->has_restored = true;
		if (stand_in->restores)
			stand_in_restore(stand_in, (struct restoring *)hit->values.registers, &thread->restored);
		hit->values.registers[REGISTER_SP] += stand_in->stack_offset;
		return_address = role == ROLE_AFTER_CALL ? hit->values.site_address - stand_in->past_return : 0;
	}
	key_by_frame(thread, roles, hit->values.registers[REGISTER_SP]);
	if (stand_in && role == ROLE_BYPASS) {
		pass_bypass(thread, stand_in);
		return ENDS_NOTHING;
	}
	hit->return_address = return_address ?: return_address_at(hit->values.registers, thread->entry_sp);
	if (role != ROLE_TAIL_JUMP)
		return find_returning_calls(hit, row, role);
	jump_to_function(hit);
	return ENDS_NOTHING;
}

/* Plays one role of a site that ends calls. Closing is left to this level, for Linux 6.1's short stack. */
static __always_inline void play_end(struct thread *thread, struct probe_site *row, __u32 roles, __u32 role,
                                     const struct machine_registers *registers)
{
	undo_restoring(thread, registers);
	thread->flags_row = flags_row(registers);

	enum ending ending = reach_end(thread, row, roles, role);

	if (ending == ENDS_OPEN_CALLS)
		close_calls(thread);
	else if (ending == ENDS_UNSEEN_CALL)
		report_stray_return(&thread->hit, row);
}
