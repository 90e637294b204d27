// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counts the stack that a sampling event interrupts, and adds it to the journal of an explained call. */
#include "bpf/cost.h"
#include "bpf/focus.h"
#include "bpf/journal.h"
#include "bpf/stack.h"

/* The kernel runs one sampling program at a time on a CPU. */
ARRAY_MAP(own_unwinders, BPF_MAP_TYPE_PERCPU_ARRAY, 0, struct unwinder, 1);

ARRAY_MAP(own_ticks, BPF_MAP_TYPE_PERCPU_ARRAY, 0, __u32, 1);

/* The set of processes that have lost their perf events, until the engine has opened new ones. */
HASH_MAP(own_dropped, __u32, __u32, 1024);

KERNEL_TYPES_BEGIN

struct task_struct___one_context {
	struct perf_event_context *perf_event_ctxp;
};

/* Before Linux 6.2: for hardware events, and for software events. */
struct task_struct___two_contexts {
	struct perf_event_context *perf_event_ctxp[2];
};

KERNEL_TYPES_END

static __always_inline bool has_perf_events(void *task)
{
	struct task_struct___one_context *one = task;
	struct task_struct___two_contexts *two = task;

	return bpf_core_field_exists(one->perf_event_ctxp) ? BPF_CORE_READ(one, perf_event_ctxp)
	                                                   : BPF_CORE_READ(two, perf_event_ctxp[1]);
}

/* The kernel takes a process's events away when it runs a program that its user may not inspect. */
SEC("raw_tp/sched_process_exec")
int on_exec(struct bpf_raw_tracepoint_args *context)
{
	const struct settings *current = settings_get();
	__u32 pid = current ? current_pid(current) : 0;

	if (current && is_traced(current, pid, PROCESS_FOLLOWED) && !has_perf_events((void *)context->args[0]))
		bpf_map_update_elem(&own_dropped, &pid, &pid, BPF_ANY);
	return 0;
}

/* Explained calls want more samples than the profile may, which then takes only some. */
static __always_inline bool is_for_profile(const struct settings *current)
{
	__u32 first = 0, stride = current->profile_stride;
	__u32 *ticks = bpf_map_lookup_elem(&own_ticks, &first);

	return ticks && stride && ++*ticks % stride == 0;
}

/* A sample may fall in the vDSO, which uses the goroutine's register for its own ends. */
static __always_inline struct journal *journal_of_sample(const struct settings *current)
{
	struct journal *journal = current->scheduler_uses & SCHEDULER_JOURNALS ? journal_now() : NULL;

#ifdef GOROUTINE_BELOW_THREAD_POINTER
	struct task_struct *task = bpf_get_current_task_btf();
	struct journal_key key = {.pid = task->tgid};

	if (!journal && current->has_goroutine_journals &&
	    !bpf_probe_read_user(&key.owner, sizeof(key.owner),
	                         (const void *)(thread_pointer(task) - GOROUTINE_BELOW_THREAD_POINTER)))
		return journal_if_open(key);
#endif
	return journal;
}

static __always_inline void journal_add_sample(struct journal *journal, __u64 stack)
{
	__u64 now_ns = bpf_ktime_get_ns();

	if (!journal_admits(journal, JOURNAL_SAMPLE, now_ns, now_ns, false)) {
		journal_add_up(journal, JOURNAL_SAMPLE, stack_if_shared(stack), 0, 0);
		return;
	}

	struct journal_entry *entry = journal_entry_at(journal_next_key(journal), JOURNAL_SAMPLE);

	if (entry)
		entry->sample = (struct journal_sample){now_ns, stack};
}

static __always_inline bool take_sample(void *context, const struct settings *current,
                                        struct unwinder *unwinder, __u32 pid, bool lasts)
{
	stack_begin(unwinder, pid);
	unwinder->is_lasting = lasts;
	unwinder->stack.by_process = current->system_wide * GROUPED_ON_MACHINE;
	/* A probe's stack with the same frames is another stack, since samples are named differently. */
	unwinder->stack.id = OWNER_PROFILE;
	unwinder->stack.is_sample = true;
	stack_add_kernel_frames(unwinder, context, 0);
	stack_start_in_task(unwinder);
	return stack_finish(unwinder);
}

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

	if (!is_traced(current, pid, PROCESS_FOLLOWED) || is_left_out(current, 0))
		return 0;

	bool counts = is_for_profile(current);
	struct journal *journal = journal_of_sample(current);

	if (!counts && !journal)
		return 0;

	__u64 began_ns = cost_begin(current);
	bool is_taken = take_sample(context, current, unwinder, pid, journal != NULL);

	if (journal)
		journal_add_sample(journal, is_taken && stack_send_once(unwinder) ? unwinder->stack.id : 0);
	if (counts && (!is_taken || !stack_count(unwinder, OWNER_PROFILE, 0, 0)))
		count_loss(LOSS_SAMPLES);
	cost_end(began_ns, COST_OF_PROFILE, counts ? OWNER_PROFILE : OWNER_JOURNALS);
	return 0;
}
