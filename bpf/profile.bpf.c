// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counts the stack that a sampling event interrupts. */
#include "bpf/cost.h"
#include "bpf/stack.h"

/* The kernel runs one sampling program at a time on a CPU. */
ARRAY_MAP(own_unwinders, BPF_MAP_TYPE_PERCPU_ARRAY, 0, struct unwinder, 1);

SEC("perf_event")
int on_sample(void *context)
{
	const struct settings *current = settings_get();
	__u32 first = 0;
	struct unwinder *unwinder = bpf_map_lookup_elem(&own_unwinders, &first);
	bool is_idle = (__u32)bpf_get_current_pid_tgid() == 0;

	if (!current || !unwinder || is_idle)
		return 0;

	__u32 pid = current_pid(current);

	if (!is_traced(current, pid, PROCESS_FOLLOWED))
		return 0;

	__u64 began_ns = cost_begin(current);

	stack_begin(unwinder, pid);
	unwinder->stack.by_process = current->system_wide;
	stack_add_kernel_frames(unwinder, context, 0);
	stack_start_in_task(unwinder);
	if (!stack_finish(unwinder) || !stack_count(unwinder, unwinder->stack.id, OWNER_PROFILE, 0))
		count_loss(LOSS_SAMPLES);
	cost_end(began_ns, COST_OF_PROFILE, 0);
	return 0;
}
