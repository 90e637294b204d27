// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps the clocks of the threads that have been in a timed function, and takes the stacks where they block.
 */
#include "bpf/inside_maps.h"
#include "bpf/stack_later.h"

/* Interrupts are off during a switch. */
ARRAY_MAP(own_unwinders, BPF_MAP_TYPE_PERCPU_ARRAY, 0, struct unwinder, 1);

struct wait_loop {
	void *context;
	struct thread_clock *clock;
	struct unwinder *unwinder;
	__u32 pid;
};

struct frame_search {
	struct unwinder *unwinder;
};

static long find_frame(__u32 index, struct frame_search *search)
{
	struct unwinder *unwinder = search->unwinder;
	__u64 place = index;

	PIN(place);
	if (place >= FRAMES_MAX || (unwinder->stack.frames[place] & ~FRAME_BY_POINTER) != unwinder->lookup.frame)
		return 0;
	unwinder->lookup.result = true;
	return 1;
}

/* False only if the stack proves that the visit was unwound. */
__noinline int stack_may_hold(struct unwinder *unwinder, __u64 frame, __u64 return_address)
{
	struct frame_search search = {.unwinder = unwinder};

	if (!unwinder || unwinder->start.registers[REGISTER_SP] > frame)
		return false;
	if (!return_address || unwinder->stack.end != END_COMPLETE ||
	    lookup_address(&unwinder->lookup, return_address - 1) != LOOKUP_FOUND)
		return true;
	unwinder->lookup.result = false;
	bpf_loop(unwinder->stack.depth, find_frame, &search, 0);
	return unwinder->lookup.result != 0;
}

/* A recursive function has one share. */
__noinline int has_share(const struct thread_clock *clock, __u32 level)
{
	for (int i = 0; clock && i < WATCHES; i++)
		if (clock->watches[i].stack && clock->watches[i].level == level)
			return true;
	return false;
}

static long share_wait(__u32 index, struct wait_loop *loop)
{
	struct watch *watch = &loop->clock->watches[index % WATCHES];
	struct visit_key key = {.frame = watch->frame, .pid = loop->pid, .level = watch->level};
	struct unwinder *unwinder = loop->unwinder;

	if (!watch->level || has_share(loop->clock, watch->level) || !bpf_map_lookup_elem(&visits, &key))
		return 0;
	/* A copy's id serves once. */
	if (!unwinder->stack.id || unwinder->stack.id & STACK_ID_COPIED) {
		stack_begin(unwinder, loop->pid);
		stack_add_kernel_frames(unwinder, loop->context, 0);
		stack_start_in_task(unwinder);
		if (!stack_finish(unwinder) || !stack_send_once(unwinder)) {
			count_loss(LOSS_STACKS);
			return 1;
		}
	}
	if (stack_may_hold(unwinder, watch->frame, watch->return_address))
		watch->stack = unwinder->stack.id;
	return 0;
}

static __always_inline void leave_cpu(void *context, const struct settings *current,
                                      struct thread_clock *clock, bool blocks)
{
	__u32 first = 0;
	struct wait_loop loop = {context, clock, bpf_map_lookup_elem(&own_unwinders, &first),
	                         current_pid(current)};

	clock->left_ns = bpf_ktime_get_ns();
	clock->woken_ns = blocks ? 0 : clock->left_ns;
	if (!blocks || !loop.unwinder)
		return;
	loop.unwinder->stack.id = 0;
	bpf_loop(WATCHES, share_wait, &loop, 0);
}

static long credit_wait(__u32 index, struct wait_loop *loop)
{
	struct thread_clock *clock = loop->clock;
	struct watch *watch = &clock->watches[index % WATCHES];

	if (watch->stack &&
	    !stack_count(NULL, watch->stack, OWNER_INSIDE + watch->level, clock->woken_ns - clock->left_ns))
		count_loss(LOSS_STACKS);
	watch->stack = 0;
	return 0;
}

static __always_inline void regain_cpu(struct thread_clock *clock)
{
	struct wait_loop loop = {.clock = clock};
	__u64 now_ns = bpf_ktime_get_ns();

	if (clock->woken_ns < clock->left_ns || clock->woken_ns > now_ns)
		clock->woken_ns = now_ns;
	clock->blocked_ns += clock->woken_ns - clock->left_ns;
	clock->waiting_ns += now_ns - clock->woken_ns;
	bpf_loop(WATCHES, credit_wait, &loop, 0);
	clock->left_ns = 0;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *context)
{
	const struct settings *current = settings_get();
	bool is_preempted = context[0];
	struct task_struct *previous = (struct task_struct *)context[1];
	struct thread_clock *leaving = bpf_task_storage_get(&thread_clocks, previous, NULL, 0);
	struct thread_clock *coming =
		bpf_task_storage_get(&thread_clocks, (struct task_struct *)context[2], NULL, 0);

	if (!current || !current->tracing)
		return 0;
	if (coming && coming->left_ns)
		regain_cpu(coming);
	if (leaving)
		leave_cpu(context, current, leaving, !is_preempted && previous->__state);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *context)
{
	struct thread_clock *clock =
		bpf_task_storage_get(&thread_clocks, (struct task_struct *)context[0], NULL, 0);

	if (clock && clock->left_ns && !clock->woken_ns)
		clock->woken_ns = bpf_ktime_get_ns();
	return 0;
}
