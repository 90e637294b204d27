#include "engine/measures/wakers.h"

#include "engine/results/waits.h"
#include "engine/system/arrays.h"

/* The task that an interrupt ran on is no part of it. */
static Path describe_waker(const Path *stack, struct waker waker, bool is_interrupt)
{
	Path path = *stack;
	const char *interrupt = waker_interrupt(stack, is_interrupt, &path.depth);

	if (interrupt)
		return (Path){.thread = interrupt, .frames = stack->frames, .depth = path.depth};
	path.thread = path.thread ?: "?";
	path.pid = waker.pid;
	path.tid = waker.tid;
	return path;
}

const Path *wakers_join(const Wakers *wakers, const Path *blocked, struct waker waker, uint64_t time_ns)
{
	KnownStack *stack = stack_table_find(wakers->stacks, waker.stack);

	if (!stack)
		return blocked;

	const struct wake_up *wake_up = known_stack_wake_up(stack);
	Path waking = describe_waker(stack_table_path(wakers->stacks, stack), waker, wake_up->is_interrupt);
	g_autofree char *lock = wake_up->futex ? value_names_describe_address(wakers->names, wake_up->futex_pid,
	                                                                      time_ns, wake_up->futex)
	                                       : NULL;
	Path joined = *blocked;

	joined.waker = store_path(wakers->store, &waking);
	joined.lock = lock;
	return store_path(wakers->store, &joined);
}

bool wakers_start(const Wakers *wakers, enum scheduler_use use, GError **error)
{
	kernel_probes_tell_interrupts(wakers->kernel);
	return scheduler_start(wakers->scheduler, use, error);
}

static bool start(ProfileRun *run, GError **error)
{
	return wakers_start(run->state, SCHEDULER_WAKERS, error);
}

static void stop(ProfileRun *run)
{
	scheduler_stop(((const Wakers *)run->state)->scheduler, SCHEDULER_WAKERS);
}

static void read_waits(ProfileRun *run, Draft *draft)
{
	const Wakers *wakers = run->state;

	ARRAY_FOREACH (const Reading, reading, tallies_of(run->tools.tallies, OWNER_OFFCPU)) {
		if (!reading->key.group || !reading->stack)
			continue;

		const Path *path = wakers_join(wakers, stack_table_path(wakers->stacks, reading->stack),
		                               (struct waker){.stack = reading->key.group}, draft->time.to_ns);

		rows_add(draft->flows, (RowKey){run->owner, METRIC_STACK, .path = path},
		         (Cell){.count = (int64_t)reading->tally.count, .sum = (int64_t)reading->tally.sum});
	}
}

static void keep_nothing(G_GNUC_UNUSED ProfileRun *run)
{
}

Profiler wakers_profiler(Wakers wakers)
{
	return (Profiler){
		.state = g_memdup2(&wakers, sizeof(wakers)),
		.start = start,
		.stop = stop,
		.release = keep_nothing,
		.read = read_waits,
		.clear = keep_nothing,
	};
}
