// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Answers in() and `caller` from a thread's interpreted frames. */
#pragma once

#include "bpf/hit_count.h"

struct frames_loop {
	struct hit *hit;
	const struct condition *condition;
};

__noinline __u32 steps_naming(const struct condition *condition, __u64 name)
{
	__u32 steps = 0;

	if (!condition)
		return 0;
	/* Without a branch, since each would double the verifier's paths. */
	FOR_BELOW (i, condition->steps, CONDITION_STEPS) {
		__u64 difference =
			opaque((condition->step[i].right.number ^ name) | (condition->step[i].kind ^ DO_INSIDE));

		steps |= (1 - ((difference | -difference) >> 63)) << i;
	}
	return steps;
}

static long consider_frame(__u32 index, struct frames_loop *loop)
{
	struct values *values = &loop->hit->values;
	__u64 place = opaque(index);

	if (place >= FRAMES_MAX)
		return 1;

	__u64 word = loop->hit->unwinder.stack.frames[place], code = word & INTERPRETED_CODE_MASK;

	if (!IS_INTERPRETED(word) || code == CODE_NOTHING)
		return 0;

	const __u64 *name = bpf_map_lookup_elem(&sent_code, &code);

	if (name)
		values->call.inside_steps |= steps_naming(loop->condition, *name);
	else
		values->call.has_unread_frames = true;
	/* Without its position, so that a function is one caller. */
	if (!values->interpreted_caller && code != CODE_CUT)
		values->interpreted_caller = INTERPRETED_TAG | code;
	return 0;
}

__noinline int consider_frames(struct hit *hit)
{
	const struct plan *plan = hit ? plan_of(hit->values.call.event.hook) : NULL;
	struct frames_loop loop = {hit, plan ? &plan->condition : NULL};

	if (plan)
		bpf_loop(hit->unwinder.stack.depth, consider_frame, &loop, 0);
	return 0;
}

/* The native frames are walked too, since that is how a process's interpreter is found. */
static __always_inline void ask_interpreted_frames(void *context, struct hit *hit)
{
	const struct settings *current = settings_get();

	if (!current || !current->has_interpreters)
		return;
	stack_begin(&hit->unwinder, hit->pid);
	/* Nothing will ask for a copy of this stack, so the engine must forget it by itself. */
	hit->unwinder.is_lasting = true;
	hit_start_stack(context, hit, false);
	stack_finish(&hit->unwinder);
	consider_frames(hit);
}
