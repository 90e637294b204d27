#include "engine/basic/platform.h"

#include "bpf/kernel.bpf.c" /* NOLINT(bugprone-suspicious-include) */

void handlers_hit_kernel(enum capture_kind kind, void *context)
{
	if (kind == CAPTURE_TRACEPOINT)
		on_tracepoint(context);
	else if (kind == CAPTURE_KPROBE)
		on_kprobe(context);
	else
		on_kretprobe(context);
}

void handlers_change_threads(enum capture_kind kind, struct task_struct *task, uint32_t former_id)
{
	__u64 arguments[] = {(__u64)task, kind == CAPTURE_EXEC ? former_id : (__u64)task};

	if (kind == CAPTURE_NEW_TASK)
		on_new_task((void *)arguments);
	else if (kind == CAPTURE_EXEC)
		on_task_exec((void *)arguments);
	else if (kind == CAPTURE_TASK_GONE)
		on_task_gone((void *)arguments);
}

void handlers_meet_thread(struct task_struct *task)
{
	on_existing_task(&(struct bpf_iter__task){task});
}
