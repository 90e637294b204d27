#include "engine/results/waits.h"

#include "engine/results/folding.h"
#include "engine/results/own_code.h"
#include "engine/results/path_key.h"
#include "engine/results/renaming.h"
#include "engine/results/wait_kind.h"
#include "engine/system/arrays.h"

/* By how the names of the kernel's functions begin. */
static const char *const TIMERS[] = {"hrtimer_wakeup", "__hrtimer_run_queues", "hrtimer_interrupt",
                                     "call_timer_fn",  "run_timer_softirq",    NULL};
static const char *const DISPATCHERS[] = {"__handle_irq_event_percpu",
                                          "handle_softirqs",
                                          "__do_softirq",
                                          "__softirqentry_text_start",
                                          "__flush_smp_call_function_queue",
                                          "irq_work_run",
                                          NULL};
static const char *const ENTRIES[] = {"asm_sysvec_", "asm_common_interrupt", "el1h_64_irq", "el0t_64_irq",
                                      NULL};
static const char *const LOCAL_DELIVERY[] = {"process_backlog", NULL};
static const char *const EXITS[] = {"do_exit", NULL};
static const char *const SENDING[] = {"__dev_queue_xmit", NULL};

/* The index of the innermost such frame; the depth if there is none. */
static uint32_t find_kernel_frame(const Path *path, const char *const *prefixes)
{
	for (uint32_t i = 0; i < path->depth && path->frames[i]->kernel; i++)
		for (const char *const *prefix = prefixes; *prefix; prefix++)
			if (g_str_has_prefix(path->frames[i]->function, *prefix))
				return i;
	return path->depth;
}

static bool has_kernel_frame(const Path *path, const char *const *prefixes)
{
	return find_kernel_frame(path, prefixes) < path->depth;
}

const char *waker_interrupt(const Path *stack, bool was_in_interrupt, uint32_t *depth)
{
	bool is_timer = has_kernel_frame(stack, TIMERS);
	bool is_own_packet = has_kernel_frame(stack, LOCAL_DELIVERY) && has_kernel_frame(stack, SENDING) &&
	                     !has_kernel_frame(stack, ENTRIES);
	uint32_t in_kernel = 0;

	if (!is_timer && (is_own_packet || (!was_in_interrupt && !has_kernel_frame(stack, DISPATCHERS))))
		return NULL;
	while (in_kernel < stack->depth && stack->frames[in_kernel]->kernel)
		in_kernel++;
	*depth = MIN(in_kernel, find_kernel_frame(stack, ENTRIES) + 1);
	return is_timer ? WAKER_TIMER : WAKER_INTERRUPT;
}

static bool has_name(const Frame *frame)
{
	return !strstr(frame->function, "+0x") && !g_str_has_prefix(frame->function, "0x") &&
	       !g_str_equal(frame->function, UNNAMED_CODE_FRAME) && !frame_is_fold(frame);
}

const Frame *waker_landmark(const Path *waker)
{
	uint32_t dispatcher = find_kernel_frame(waker, DISPATCHERS);

	if (!waker_is_thread(waker))
		return dispatcher > 0 && dispatcher < waker->depth ? waker->frames[dispatcher - 1] : NULL;

	const Frame *landmark = path_landmark(waker), *called = NULL;

	/* In a stripped program, the C library's function that it called says more than the kernel's. */
	for (uint32_t i = 0; landmark && landmark->kernel && i < waker->depth; i++) {
		if (frame_role(waker->frames[i]) <= ROLE_LIBRARY || frame_only_starts(waker->frames[i]))
			break;
		if (frame_role(waker->frames[i]) == ROLE_RUNTIME && has_name(waker->frames[i]))
			called = waker->frames[i];
	}
	return called ?: landmark;
}

bool waker_was_exiting(const Path *waker)
{
	return waker_is_thread(waker) && has_kernel_frame(waker, EXITS);
}

bool frame_is_landmark(const Frame *frame)
{
	return frame_role(frame) <= ROLE_LIBRARY && has_name(frame);
}

/* glibc exports fsync and pthread_mutex_lock under further names, such as __GI_fsync. */
static const char *public_name(const char *function)
{
	for (const char *const *prefix = (const char *const[]){"__GI_", "__libc_", "_", "_", "_", NULL}; *prefix;
	     prefix++)
		if (g_str_has_prefix(function, *prefix))
			function += strlen(*prefix);
	return function;
}

const char *wait_name(const Path *path)
{
	const Frame *called = NULL;

	for (uint32_t i = 0; i < path->depth; i++) {
		FrameRole role = frame_role(path->frames[i]);

		if (role <= ROLE_LIBRARY && !frame_is_fold(path->frames[i]))
			return called && has_name(called) ? public_name(called->function) : wait_kind(path) ?: "the kernel";
		if (role == ROLE_RUNTIME)
			called = path->frames[i];
	}
	return wait_kind(path) ?: "the kernel";
}

const Frame *path_landmark(const Path *path)
{
	for (uint32_t i = 0; i < path->depth; i++)
		if (frame_is_landmark(path->frames[i]))
			return path->frames[i];
	for (uint32_t i = 0; i < path->depth; i++)
		if (frame_role(path->frames[i]) == ROLE_KERNEL && !strstr(path->frames[i]->function, "wake") &&
		    !frame_is_fold(path->frames[i]))
			return path->frames[i];
	return NULL;
}

bool waker_is_thread(const Path *waker)
{
	return g_strcmp0(waker->thread, WAKER_TIMER) != 0 && g_strcmp0(waker->thread, WAKER_INTERRUPT) != 0;
}

void *wait_key(const Path *path)
{
	uint64_t key =
		key_add(key_add((uintptr_t)path->incomplete, (uintptr_t)path->process), (uintptr_t)path->thread);

	for (uint32_t i = 0; i < path->depth; i++)
		key = key_add(key, (uintptr_t)path->frames[i]);
	return GSIZE_TO_POINTER(key);
}

GHashTable *wakers_by_wait(const GArray *stacks)
{
	GHashTable *by_wait = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

	ARRAY_FOREACH (Stack, stack, stacks) {
		void *key = wait_key(stack->path);

		if (!g_hash_table_contains(by_wait, key))
			g_hash_table_insert(by_wait, key, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(by_wait, key), stack);
	}
	return by_wait;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const Lock *)left)->name, ((const Lock *)right)->name);
}

static void absorb_lock(void *left, const void *right)
{
	Lock *sum = left;
	const Lock *more = right;

	sum->count = saturating_sum(sum->count, more->count);
	sum->sum_ns = saturating_sum(sum->sum_ns, more->sum_ns);
	sum->longest = more->longest->weight > sum->longest->weight ? more->longest : sum->longest;
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(((const Lock *)right)->sum_ns, ((const Lock *)left)->sum_ns);
}

void locks_sort(GArray *locks)
{
	g_array_sort(locks, compare_times);
}

GArray *locks_rank(const GArray *stacks)
{
	GArray *locks = g_array_new(FALSE, FALSE, sizeof(Lock));

	ARRAY_FOREACH (const Stack, stack, stacks)
		if (stack->path->lock && stack->weight)
			g_array_append_vals(locks, &(Lock){stack->path->lock, stack->count, stack->weight, stack}, 1);
	array_coalesce(locks, compare_names, absorb_lock);
	locks_sort(locks);
	return locks;
}
