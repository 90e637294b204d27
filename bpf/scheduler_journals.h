// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Writes each stretch off the CPU, and each system call, into the journal of a thread in an explained call.
 */
#pragma once

#include "bpf/cost.h"
#include "bpf/journal.h"
#include "bpf/scheduler_switch.h"

static __always_inline void name_rival(struct journal_wait *wait, const struct settings *current,
                                       struct task_struct *task)
{
	wait->rival_tid = task->pid ? task_tid(current, task) : 0;
	if (task->pid)
		read_task_name(&wait->rival, task);
}

static __always_inline void journal_leave_cpu(const struct task_switch *change, struct task_struct *task,
                                              struct task_struct *next, bool blocks)
{
	struct journal *journal = task->pid ? journal_of(change->current, task, task->pid) : NULL;

	if (!journal)
		return;

	struct journal_wait *wait = &journal->wait;
	__u64 began_ns = cost_begin(change->current);

	journal_catch_up(journal);
	__builtin_memset(wait, 0, sizeof(*wait));
	journal->departure = departure_of(task);
	wait->left_ns = journal->departure.left_ns;
	if (!blocks) {
		wait->woken_ns = wait->left_ns;
		name_rival(wait, change->current, next);
	}
	wait->stack = switch_stack(change, current_pid(change->current), false, true);
	if (!wait->stack)
		count_loss(LOSS_STACKS);
	cost_end(began_ns, COST_OF_PROFILE, OWNER_JOURNALS);
}

static __always_inline void journal_wake(const struct settings *current, struct task_struct *task)
{
	struct journal *journal = journal_of(current, task, task->pid);

	if (journal && journal->wait.left_ns && !journal->wait.woken_ns)
		journal->wait.woken_ns = bpf_ktime_get_ns();
}

/* A thread that was woken has waited behind the one that now gives way. */
static __always_inline void journal_regain_cpu(const struct settings *current, struct task_struct *task,
                                               struct task_struct *previous)
{
	struct journal *journal = task->pid ? journal_of(current, task, task->pid) : NULL;

	if (!journal || !journal->wait.left_ns)
		return;
	if (journal->wait.woken_ns != journal->wait.left_ns) {
		journal->wait.waker = waker_of(task->pid, &journal->departure);
		name_rival(&journal->wait, current, previous);
	}
	journal_end_wait(journal, bpf_ktime_get_ns());
}

/* For a thread that has exited, before its id is used again. */
static __always_inline void journal_forget(__u32 thread)
{
	struct journal_key key = {.owner = thread};
	struct journal *journal = bpf_map_lookup_elem(&journals, &key);

	if (journal)
		journal_release(journal, true);
}

static __always_inline void journal_enter_syscall(__u64 number)
{
	struct journal *journal = journal_now();
	struct task_struct *task = bpf_get_current_task_btf();

	if (!journal)
		return;
	journal->syscall.number =
		syscall_is_compat(task, (const void *)bpf_task_pt_regs(task)) ? JOURNAL_SYSCALL_COMPAT : number;
	journal->syscall.entered_ns = syscall_is_probe(number) ? 0 : bpf_ktime_get_ns();
}

static __always_inline void journal_leave_syscall(__s64 result)
{
	struct journal *journal = journal_now();

	if (!journal || !journal->syscall.entered_ns)
		return;

	struct journal_syscall *call = &journal->syscall;
	bool is_failure = -result - 1ULL < ERRNO_MAX;

	journal_catch_up(journal);
	call->left_ns = bpf_ktime_get_ns();
	call->result = result;
	if (journal_admits(journal, JOURNAL_SYSCALL, call->entered_ns, call->left_ns, is_failure)) {
		struct journal_entry *entry = journal_entry_at(journal_next_key(journal), JOURNAL_SYSCALL);

		if (entry)
			entry->syscall = *call;
	} else {
		journal_add_up(journal, JOURNAL_SYSCALL, call->number, call->left_ns - call->entered_ns, is_failure);
	}
	call->entered_ns = 0;
}
