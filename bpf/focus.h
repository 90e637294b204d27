// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tells the threads that the user has narrowed the results to from the rest of the target. */
#pragma once

#include "bpf/base.h"

static __always_inline bool task_is_in_focus(const struct settings *current, struct task_struct *task)
{
	union task_name name;

	if (current->focus.tid)
		return task_tid(current, task) == current->focus.tid;
	if (current->focus.pid)
		return task_pid(current, task) == current->focus.pid;
	read_task_name(&name, task);
	return name.words[0] == current->focus.name.words[0] && name.words[1] == current->focus.name.words[1];
}

__noinline int address_is_in_focus(const struct settings *current, __u64 task)
{
	return current && task_is_in_focus(current, (struct task_struct *)(task ?: bpf_get_current_task()));
}

/* `task` is 0 for the current one. */
static __always_inline bool is_left_out(const struct settings *current, __u64 task)
{
	return current && current->focus.since_ns && !address_is_in_focus(current, task);
}
