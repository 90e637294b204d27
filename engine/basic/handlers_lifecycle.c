#include "engine/basic/platform.h"

#include "bpf/lifecycle.bpf.c" /* NOLINT(bugprone-suspicious-include) */

void handlers_change_processes(enum capture_kind kind, struct task_struct *task, uint32_t former_id)
{
	__u64 arguments[] = {(__u64)task, kind == CAPTURE_EXEC ? former_id : (__u64)task};

	if (kind == CAPTURE_NEW_TASK)
		on_fork((void *)arguments);
	else if (kind == CAPTURE_EXEC)
		on_exec((void *)arguments);
	else if (kind == CAPTURE_EXIT)
		on_exit((void *)arguments);
}
