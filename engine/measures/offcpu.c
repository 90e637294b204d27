/* Blocked time by stack: the waits that have ended, which the kernel side adds up, and those that go on. */
#include "engine/measures/profiler.h"

#include "bpf/shared_profiles.h"
#include "engine/measures/tallies.h"
#include "engine/stacks/stack_sums.h"
#include "engine/stacks/stack_table.h"
#include "engine/system/arrays.h"
#include "engine/tracee/tracee.h"

typedef struct {
	GArray *cut_short; /* Stack: waits that were under way when it was switched off */
} OffCpu;

typedef struct {
	uint32_t thread;
	struct wait wait;
} OpenWait;

static void keep_wait(void *waits, const void *thread, const void *wait)
{
	g_array_append_vals(waits, &(OpenWait){*(const uint32_t *)thread, *(const struct wait *)wait}, 1);
}

/* The OpenWaits, with their stacks known. */
static GArray *list_waits(const Tracer *tracer)
{
	GArray *waits = g_array_new(FALSE, FALSE, sizeof(OpenWait));

	map_scan(programs_map(tracer->programs, "waits"), sizeof(uint32_t), sizeof(struct wait), keep_wait,
	         waits);
	programs_drain(tracer->programs);
	return waits;
}

/* Its path is NULL if it has ended since it was listed. */
static Stack measure_wait(const Tracer *tracer, const struct wait *wait, uint64_t now_ns)
{
	KnownStack *stack = stack_table_find(tracer->stacks, wait->stack);
	uint64_t since_ns = MAX(wait->since_ns, programs_settings(tracer->programs)->waits_from_ns);

	return (Stack){
		.path = stack ? stack_table_path(tracer->stacks, stack) : NULL,
		.count = 1,
		.weight = now_ns - MIN(now_ns, since_ns),
	};
}

static void find_blocked_threads(ProfileRun *run)
{
	int failure = scheduler_find_blocked_threads(run->tracer->scheduler);

	if (failure)
		profile_note(run, "threads that were blocked already count only from their next wait: %s",
		             g_strerror(failure));
}

static void begin(ProfileRun *run)
{
	volatile struct settings *settings = programs_settings(run->tracer->programs);

	settings->waits_from_ns = MAX(settings->waits_from_ns, run->tracer->run.started_ns);
	/* A held command waits for probetop, not for anything of its own. */
	if (tracee_target(run->tracer->tracee)->state != TARGET_HELD)
		find_blocked_threads(run);
}

static bool start(ProfileRun *run, GError **error)
{
	OffCpu *offcpu = run->state;
	Tracer *tracer = run->tracer;

	if (!scheduler_start(tracer->scheduler, SCHEDULER_WAITS, error))
		return false;
	if (!profile_has_tree(run))
		spaces_follow_everything(tracer->spaces);
	if (!offcpu->cut_short)
		offcpu->cut_short = g_array_new(FALSE, FALSE, sizeof(Stack));
	programs_settings(tracer->programs)->waits_from_ns = loop_now_ns();
	if (programs_settings(tracer->programs)->tracing)
		begin(run);
	return true;
}

static void stop(ProfileRun *run)
{
	OffCpu *offcpu = run->state;
	const Tracer *tracer = run->tracer;

	scheduler_stop(tracer->scheduler, SCHEDULER_WAITS);

	g_autoptr(GArray) waits = list_waits(tracer);
	uint64_t now_ns = loop_now_ns();

	ARRAY_FOREACH (const OpenWait, open, waits) {
		Stack stack = measure_wait(tracer, &open->wait, now_ns);

		if (bpf_map_delete_elem(programs_map(tracer->programs, "waits"), &open->thread) == 0 && stack.path)
			g_array_append_val(offcpu->cut_short, stack);
	}
	programs_settings(tracer->programs)->waits_from_ns = 0;
}

static void release(ProfileRun *run)
{
	OffCpu *offcpu = run->state;

	g_clear_pointer(&offcpu->cut_short, g_array_unref);
}

/* A wait that ends between the reading of the tallies and this is in neither, until the next time. */
static void keep_from_shrinking(StackSums *sums, const GArray *former)
{
	ARRAY_FOREACH (const Stack, earlier, former) {
		const Stack *now = g_hash_table_lookup(sums, earlier->path) ?: &(Stack){0};

		stack_sums_add(sums, &(Stack){.path = earlier->path,
		                              .count = earlier->count - MIN(earlier->count, now->count),
		                              .weight = earlier->weight - MIN(earlier->weight, now->weight)});
	}
}

static GArray *read_waits(ProfileRun *run)
{
	const OffCpu *offcpu = run->state;
	/* In this order, a wait that ends meanwhile cannot be in both. */
	g_autoptr(GArray) ended = tallies_stacks(run->tracer->tallies, OWNER_OFFCPU, NULL);
	g_autoptr(GArray) waits = list_waits(run->tracer);
	g_autoptr(StackSums) sums = stack_sums_new();

	ARRAY_FOREACH (const OpenWait, open, waits) {
		Stack stack = measure_wait(run->tracer, &open->wait, run->read_ns);

		if (stack.path)
			stack_sums_add(sums, &stack);
	}
	ARRAY_FOREACH (const Stack, stack, ended)
		stack_sums_add(sums, stack);
	ARRAY_FOREACH (const Stack, stack, offcpu->cut_short)
		stack_sums_add(sums, stack);
	keep_from_shrinking(sums, run->shown.stacks);
	return stack_sums_list(sums, run->shown.stacks);
}

static void clear(ProfileRun *run)
{
	g_array_set_size(((OffCpu *)run->state)->cut_short, 0);
	if (run->shown.on)
		programs_settings(run->tracer->programs)->waits_from_ns = loop_now_ns();
}

static void list_cost_sites(G_GNUC_UNUSED const ProfileRun *run, GArray *cost_sites)
{
	g_array_append_vals(cost_sites, &(CostSite){.source = COST_SOURCE(COST_OF_OFFCPU, 0)}, 1);
}

const Profiler OFFCPU_PROFILER = {
	.state_size = sizeof(OffCpu),
	.start = start,
	.stop = stop,
	.release = release,
	.read = read_waits,
	.clear = clear,
	.list_cost_sites = list_cost_sites,
	.begin = begin,
};
