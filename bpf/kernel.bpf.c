// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Serves every kernel point. The engine loads only the programs of the mechanisms that it uses. */
#include "bpf/base.h"
#include "bpf/context.h"
#include "bpf/cost.h"
#include "bpf/hit.h"
#include "bpf/interrupts.h"
#include "bpf/kernel_sites.h"
#include "bpf/kernel_tasks.h"

/* A task, a soft and a hard interrupt, and trampolines' programs, which can be preempted. */
#define SCRATCHES_PER_CPU 6

/* Keeps kernel calls apart from those of goroutines. */
#define KERNEL_SCOPE (1ULL << 63)

struct scratch {
	__u64 in_use;
	__u64 began_ns;        /* for cost_end() */
	__u64 unsaved_caller;  /* a return address that is still in the link register; or 0 */
	bool is_foreign;       /* the current task is no part of the target */
	bool function_is_gone; /* from the stack: it has returned */
	bool in_trampoline;    /* which newer kernels enter by a jump, so that the function has no frame yet */
	bool is_system_call;   /* whose kernel frames would be the same few every time */
	struct hit hit;
};

ARRAY_MAP(kernel_sites, BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE, struct kernel_site, KERNEL_SITES_MAX);
ARRAY_MAP(kernel_scratch, BPF_MAP_TYPE_PERCPU_ARRAY, 0, struct scratch, SCRATCHES_PER_CPU);

static __always_inline void hit_start_stack(void *context, struct hit *hit, bool at_return)
{
	const struct scratch *scratch =
		(const struct scratch *)((char *)hit - __builtin_offsetof(struct scratch, hit));
	struct stack_record *stack = &hit->unwinder.stack;

	/* Where the kernel reports the function too, the engine keeps one of the two frames. */
	if (scratch->in_trampoline || (at_return ? scratch->function_is_gone : scratch->unsaved_caller)) {
		long bytes = bpf_get_stack(context, stack->frames + 1, (KERNEL_FRAMES_MAX - 1) * sizeof(__u64), 0);

		stack->frames[0] = hit->values.site_address;
		if (scratch->unsaved_caller)
			stack->frames[1] = scratch->unsaved_caller;
		stack->depth = 1 + (bytes > 0 ? bytes / sizeof(__u64) : 0);
	} else if (!scratch->is_system_call) {
		stack_add_kernel_frames(&hit->unwinder, context, 0);
	}
	if (scratch->is_foreign)
		stack->end = END_OTHER_PROCESS;
	else
		stack_start_in_task(&hit->unwinder);
}

/* The index of one that is now the caller's; SCRATCHES_PER_CPU if there is none. */
__noinline __u32 claim_any_scratch(void)
{
	for (__u32 i = 0; i < SCRATCHES_PER_CPU; i++) {
		__u32 index = i;
		struct scratch *scratch = bpf_map_lookup_elem(&kernel_scratch, &index);

		if (scratch && __sync_val_compare_and_swap(&scratch->in_use, 0, 1) == 0)
			return i;
	}
	count_loss(LOSS_HITS);
	return SCRATCHES_PER_CPU;
}

static __always_inline struct scratch *open_scratch(struct settings *current, __u32 index, __u32 pid)
{
	struct scratch *scratch = bpf_map_lookup_elem(&kernel_scratch, &index);

	if (!scratch)
		return NULL;
	add_hits_under_way(current, 1);
	scratch->began_ns = cost_begin(current);
	scratch->unsaved_caller = 0;
	scratch->is_foreign = false;
	scratch->function_is_gone = false;
	scratch->in_trampoline = false;
	scratch->is_system_call = false;
	scratch->hit.pid = pid;
	scratch->hit.tid = current_tid(current);
	scratch->hit.values.task = 0;
	scratch->hit.is_bystander = false;
	return scratch;
}

static __always_inline void release_scratch(struct scratch *scratch, enum cost_source part, __u32 probe)
{
	cost_end(scratch->began_ns, part, probe);
	add_hits_under_way(settings_get(), -1);
	asm volatile("" ::: "memory");
	*(volatile __u64 *)&scratch->in_use = 0;
}

static __always_inline struct kernel_site *site_of(__u64 cookie)
{
	__u32 id = (__u32)cookie;

	return bpf_map_lookup_elem(&kernel_sites, &id);
}

static __always_inline union hook hook_of(const struct kernel_site *site, __u64 cookie)
{
	bool is_current = *(const volatile __u32 *)&site->generation == cookie >> KERNEL_COOKIE_GENERATION_SHIFT;

	return (union hook){.bits = is_current ? *(const volatile __u64 *)&site->hook.bits : 0};
}

/* ---- System calls ---- */

#include "bpf/syscalls.h"

/* ---- Tracepoints ---- */

enum concern {
	CONCERNS_NOBODY,
	CONCERNS_PROBETOP,
	CONCERNS_TARGET,
};

struct subject {
	__u64 record;
	struct known_thread thread;
};

/* Whom the threads in the record belong to. For the target, it fills in the thread. */
__noinline int find_subject(const struct settings *current, const struct kernel_site *site,
                            struct subject *subject)
{
	enum concern concern = CONCERNS_NOBODY;

	for (int i = 0; i < TASK_FIELDS && current && site && subject && site->task_fields[i]; i++) {
		__u32 id = 0;

		bpf_probe_read_kernel(&id, sizeof(id), (const void *)(subject->record + site->task_fields[i]));

		const struct known_thread *thread = thread_known_as(id);

		if (thread && thread_is_traced(current, thread)) {
			subject->thread = *thread;
			return CONCERNS_TARGET;
		}
		if (thread && thread->pid == current->self_pid)
			concern = CONCERNS_PROBETOP;
	}
	return concern;
}

/* A span that pairs by a thread's id is about that thread, whoever fires it. */
static __always_inline bool is_about_target(const struct settings *current, const struct kernel_site *site,
                                            struct subject *subject)
{
	__u32 id = 0;

	bpf_probe_read_kernel(&id, sizeof(id), (const void *)(subject->record + site->thread_key));

	const struct known_thread *thread = thread_known_as(id);

	if (current->system_wide)
		return id && !(thread && thread->pid == current->self_pid);
	if (!thread || !thread_is_traced(current, thread))
		return false;
	subject->thread = *thread;
	return true;
}

enum involvement {
	IS_IGNORED,
	IS_OWN,       /* the target fired it */
	IS_ON_BEHALF, /* another task or an interrupt did, and it counts all the same */
	IS_ELSEWHERE,
};

__noinline int involvement_of(const struct settings *current, const struct kernel_site *site,
                              struct subject *subject, __u32 pid)
{
	if (!current || !site || !subject || !current->tracing)
		return IS_IGNORED;

	bool is_fired_by_target = current_is_traced(current, pid);

	if (site->thread_key && !is_about_target(current, site, subject))
		return IS_IGNORED;
	if (site->thread_key)
		return is_fired_by_target ? IS_OWN : IS_ON_BEHALF;

	enum concern concern = site->task_fields[0] ? find_subject(current, site, subject) : CONCERNS_NOBODY;
	/* Waking probetop is tracing's own doing, but giving way to it is something that happened to the target.
	 */
	bool is_tracing_itself = concern == CONCERNS_PROBETOP && !site->switches_tasks;

	if (is_fired_by_target) {
		subject->thread.task = 0;
		return is_tracing_itself ? IS_IGNORED : IS_OWN;
	}
	if (concern == CONCERNS_TARGET) {
		if (pid != current->self_pid)
			subject->thread.task = 0;
		return IS_ON_BEHALF;
	}
	if (!current->system_wide)
		return pid == current->self_pid && !is_in_interrupt(current) ? IS_IGNORED : IS_ELSEWHERE;
	/* What is left is fired on a thread of probetop's. */
	return concern != CONCERNS_PROBETOP && (site->task_fields[0] || is_in_interrupt(current)) ? IS_ON_BEHALF
	                                                                                          : IS_IGNORED;
}

/* Any task may end such a span. Only with the whole machine as the target is every end the target's. */
static __always_inline bool ends_anywhere(union hook hook)
{
	return hook.flags & HOOK_ENDS && hook.flags & HOOK_PAIRS_ANYWHERE;
}

/* Gives the index of a scratch that is ready for the site's hook, or SCRATCHES_PER_CPU if it is not to run.
 */
__noinline __u32 admit_tracepoint(struct kernel_site *site, __u64 hook_bits, __u64 record)
{
	struct settings *current = settings_get();
	union hook hook = {.bits = hook_bits};
	struct subject subject = {.record = record};

	if (!current || !site || !current->tracing)
		return SCRATCHES_PER_CPU;

	__u32 pid = current_pid(current);
	enum involvement involvement = involvement_of(current, site, &subject, pid);
	bool counts = involvement == IS_OWN || involvement == IS_ON_BEHALF;

	if (!counts && (!ends_anywhere(hook) || site->thread_key)) {
		if (involvement == IS_ELSEWHERE && !site->has_fired_elsewhere && !(hook.flags & HOOK_ENDS))
			site->has_fired_elsewhere = tally_count(hook.probe, TALLY_ELSEWHERE, 0);
		return SCRATCHES_PER_CPU;
	}

	__u32 index = claim_any_scratch();
	struct scratch *scratch = open_scratch(current, index, pid);

	if (!scratch)
		return SCRATCHES_PER_CPU;
	scratch->is_foreign = involvement != IS_OWN;
	scratch->hit.is_bystander = involvement != IS_OWN || (ends_anywhere(hook) && !current->system_wide);
	if (site->thread_key || (counts && current->system_wide))
		scratch->hit.is_bystander = false;
	scratch->hit.values.record_address = record;
	if (counts && subject.thread.task) {
		scratch->hit.pid = subject.thread.pid;
		scratch->hit.tid = subject.thread.tid;
		scratch->hit.values.task = subject.thread.task;
	}
	return index;
}

struct tracepoint_loop {
	void *context;
	__u64 record;
	__u64 cookie;
};

static long run_lane(__u32 lane, struct tracepoint_loop *loop)
{
	struct kernel_site *site = site_of(loop->cookie + 1 + lane);
	union hook hook = site ? hook_of(site, loop->cookie) : (union hook){};

	if (!hook.bits)
		return 0;

	__u32 index = admit_tracepoint(site, hook.bits, loop->record);
	struct scratch *scratch = bpf_map_lookup_elem(&kernel_scratch, &index);

	if (!scratch)
		return 0;
	hit_run_hook(loop->context, &scratch->hit, hook);
	release_scratch(scratch, hook.flags & HOOK_ENDS ? COST_OF_KERNEL_RETURN : COST_OF_KERNEL_ENTRY,
	                hook.probe);
	return 0;
}

static __always_inline void hit_tracepoint(void *context)
{
	struct tracepoint_loop loop = {context, address_of(context), bpf_get_attach_cookie(context)};
	const struct kernel_site *first = site_of(loop.cookie);

	if (first)
		bpf_loop(first->lanes, run_lane, &loop, 0);
}

/* Any other result would hide the event from everybody else who is listening, perf included. */
SEC("tracepoint")
int on_tracepoint(void *context)
{
	hit_tracepoint(context);
	return 1;
}

/* ---- Functions ---- */

/* `frame` is any address on the stack that is the same at the call's entry and at its return. */
static __always_inline struct scratch *begin_call(const struct kernel_site *site, __u64 cookie, __u64 frame)
{
	struct settings *current = settings_get();
	__u32 pid = current ? current_pid(current) : 0;

	if (!current || !current->tracing)
		return NULL;

	bool is_own = current_is_traced(current, pid);
	bool counts = is_own || (current->system_wide && is_in_interrupt(current));
	struct scratch *scratch =
		counts || ends_anywhere(site->hook) ? open_scratch(current, claim_any_scratch(), pid) : NULL;

	if (!scratch)
		return NULL;
	scratch->is_foreign = !is_own;
	scratch->hit.is_bystander = !counts || (ends_anywhere(site->hook) && !current->system_wide);

	struct hit *hit = &scratch->hit;

	hit->key.frame = frame;
	hit->key.scope = KERNEL_SCOPE | (__u64)hit->tid << 32 | (__u32)cookie;
	hit->key.pid = pid;
	hit->return_address = 0;
	hit->values.site_address = site->address;
	return scratch;
}

/* Kernel frames are never unwound, so an open call where a new one starts has returned without our knowing.
 */
__noinline int note_missed_return(struct hit *hit)
{
	if (hit && calls_find(hit)) {
		count_loss(LOSS_CALLS);
		calls_abandon(hit, 1);
	}
	return 0;
}

static __always_inline void enter_function(void *context, struct scratch *scratch, union hook hook)
{
	if (hook.flags & HOOK_OPENS_CALL)
		note_missed_return(&scratch->hit);
	hit_run_hook(context, &scratch->hit, hook);
	release_scratch(scratch, hook.flags & HOOK_ENDS ? COST_OF_KERNEL_RETURN : COST_OF_KERNEL_ENTRY,
	                hook.probe);
}

static __always_inline void leave_function(void *context, struct scratch *scratch,
                                           const struct kernel_site *site, __u64 now)
{
	scratch->hit.returned_ns = now;
	calls_close(context, &scratch->hit, 1);
	release_scratch(scratch, COST_OF_KERNEL_RETURN, site->hook.probe);
}

SEC("kprobe")
int on_kprobe(struct machine_registers *registers)
{
	__u64 cookie = bpf_get_attach_cookie(registers);
	const struct kernel_site *site = site_of(cookie);

	if (!site)
		return 0;

	union hook hook = hook_of(site, cookie);
	struct scratch *scratch = hook.bits ? begin_call(site, cookie, registers->sp) : NULL;

	if (!scratch)
		return 0;
	registers_by_dwarf_number(scratch->hit.values.registers, registers);
	scratch->unsaved_caller = link_register(scratch->hit.values.registers);
	enter_function(registers, scratch, hook);
	return 0;
}

/* Whichever link sees the return first closes the call, so the generation does not matter. */
SEC("kretprobe")
int on_kretprobe(struct machine_registers *registers)
{
	__u64 now = bpf_ktime_get_ns();
	__u64 cookie = bpf_get_attach_cookie(registers);
	const struct kernel_site *site = site_of(cookie);
	struct scratch *scratch =
		site && site->hook.bits ? begin_call(site, cookie, registers->sp - RETURN_POPS) : NULL;

	if (!scratch || !site)
		return 0;
	scratch->function_is_gone = true;
	registers_by_dwarf_number(scratch->hit.values.registers, registers);
	leave_function(registers, scratch, site, now);
	return 0;
}

/* A trampoline keeps the arguments in its own frame, and hands both programs that same place. */
SEC("fentry")
int on_fentry(void *context)
{
	__u64 cookie = bpf_get_attach_cookie(context);
	const struct kernel_site *site = site_of(cookie);

	if (!site)
		return 0;

	union hook hook = hook_of(site, cookie);
	struct scratch *scratch = hook.bits ? begin_call(site, cookie, address_of(context)) : NULL;

	if (!scratch)
		return 0;
	scratch->in_trampoline = true;
#pragma unroll
	for (int i = 0; i < TRAMPOLINE_ARGUMENTS; i++)
		bpf_get_func_arg(context, i, &scratch->hit.values.registers[site->argument_registers[i] % REGISTERS]);
	enter_function(context, scratch, hook);
	return 0;
}

SEC("fexit")
int on_fexit(void *context)
{
	__u64 now = bpf_ktime_get_ns();
	__u64 cookie = bpf_get_attach_cookie(context);
	const struct kernel_site *site = site_of(cookie);
	struct scratch *scratch = site && site->hook.bits ? begin_call(site, cookie, address_of(context)) : NULL;

	if (!scratch || !site)
		return 0;
	scratch->in_trampoline = true;
	bpf_get_func_ret(context, &scratch->hit.values.registers[site->result_register % REGISTERS]);
	leave_function(context, scratch, site, now);
	return 0;
}
