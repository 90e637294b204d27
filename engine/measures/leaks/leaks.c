#include "engine/measures/leaks/leaks.h"

#include "bpf/shared_profiles.h"
#include "engine/measures/leaks/census.h"
#include "engine/measures/leaks/heap_probes.h"
#include "engine/measures/leaks/slab_probes.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"
#include "symbols/error.h"

/* Whose blocks are tracked: those of the target's processes, or the kernel's own. */
typedef struct {
	const char *table;
	uint32_t table_limit;
	bool (*attach)(ProfileRun *run, GError **error);
	/* Brings the profile's notes and its allocator's name up to date. */
	void (*review)(ProfileRun *run);
	void (*remove)(ProfileRun *run);
} Allocator;

typedef struct {
	LeaksOptions options;
	const Allocator *allocator;
	HeapProbes *probes; /* one of these two, once it has started */
	SlabProbes *slab_probes;
	Census *census;
	uint16_t epoch; /* blocks and counters of others are from before a clear, or before a pause */
	uint64_t cleared_ns;
	GSource *catch_up;
} Leaks;

static void clear(ProfileRun *run)
{
	Leaks *leaks = run->state;

	leaks->epoch = leaks->epoch % UINT16_MAX + 1;
	leaks->cleared_ns = loop_now_ns();
	census_restart(leaks->census, leaks->epoch);
	if (run->shown.on)
		programs_settings(run->tools.programs)->heap_epoch = leaks->epoch;
	g_clear_pointer(&run->heap->since_mark, g_array_unref);
	*run->heap = (Heap){0};
	recorder_forget(leaks->options.recorder, run->owner);
}

static bool attach_to_processes(ProfileRun *run, GError **error)
{
	Leaks *leaks = run->state;

	if (!leaks->probes)
		leaks->probes =
			heap_probes_new(run, leaks->options.placement, leaks->options.sites, leaks->options.links, error);
	if (!leaks->probes || heap_probes_catch_up(leaks->probes) > 0)
		return leaks->probes;
	heap_probes_remove(leaks->probes);
	return refuse(error, ERROR_NOT_FOUND,
	              "the target has no malloc that can be probed: a static program needs its symbols, and "
	              "Go does not use malloc");
}

static void review_processes(ProfileRun *run)
{
	const Leaks *leaks = run->state;

	heap_probes_sweep(leaks->probes);
	heap_probes_note_troubles(leaks->probes);
	run->heap->allocator = heap_probes_serving(leaks->probes);
}

static void remove_from_processes(ProfileRun *run)
{
	heap_probes_remove(((Leaks *)run->state)->probes);
}

static bool attach_to_kernel(ProfileRun *run, GError **error)
{
	Leaks *leaks = run->state;

	kernel_probes_tell_interrupts(leaks->options.kernel_probes);
	if (!leaks->slab_probes)
		leaks->slab_probes = slab_probes_new(run, error);
	return leaks->slab_probes && slab_probes_attach(leaks->slab_probes, error);
}

static void review_kernel(ProfileRun *run)
{
	slab_probes_note_troubles(((Leaks *)run->state)->slab_probes);
	run->heap->allocator = store_text(run->tools.store, "kernel");
}

static void remove_from_kernel(ProfileRun *run)
{
	slab_probes_remove(((Leaks *)run->state)->slab_probes);
}

static const Allocator OF_PROCESSES = {"blocks", BLOCKS_MAX, attach_to_processes, review_processes,
                                       remove_from_processes};
static const Allocator OF_KERNEL = {"slab_objects", SLAB_OBJECTS_MAX, attach_to_kernel, review_kernel,
                                    remove_from_kernel};

/* Frees were missed while it was off, so the former blocks cannot be taken up again. */
static bool start(ProfileRun *run, GError **error)
{
	Leaks *leaks = run->state;

	if (run->tools.target->kind == TARGET_BINARY)
		return refuse(error, ERROR_USAGE,
		              "leaks are tracked in a process: give one with -p, or a command after --");
	leaks->allocator = run->tools.target->kind == TARGET_KERNEL ? &OF_KERNEL : &OF_PROCESSES;
	run->shown.note = NULL;
	if (!leaks->allocator->attach(run, error))
		return false;
	if (!leaks->census)
		leaks->census =
			census_new(&run->tools, leaks->allocator->table, leaks->options.stacks, leaks->options.run);
	clear(run);
	g_clear_pointer(&run->shown.stacks, g_array_unref);
	programs_settings(run->tools.programs)->heap_epoch = leaks->epoch;
	return true;
}

static void stop(ProfileRun *run)
{
	Leaks *leaks = run->state;

	programs_replay(run->tools.programs, REPLAY_SO_FAR);
	programs_settings(run->tools.programs)->heap_epoch = 0;
	loop_cancel(&leaks->catch_up);
	leaks->allocator->review(run);
	leaks->allocator->remove(run);
	programs_drain(run->tools.programs);
	census_close(leaks->census);
}

static void release(ProfileRun *run)
{
	Leaks *leaks = run->state;

	loop_cancel(&leaks->catch_up);
	census_free(leaks->census);
	heap_probes_free(leaks->probes);
	slab_probes_free(leaks->slab_probes);
}

/* What it has gained, which is negative where a realloc has failed and taken its free back. */
static int64_t read_counter(const ProfileRun *run, enum heap_counter counter)
{
	uint64_t item = (uint64_t)((const Leaks *)run->state)->epoch * HEAP_COUNTERS + counter;
	uint64_t sum = 0;

	ARRAY_FOREACH (const Reading, reading, tallies_of(run->tools.tallies, OWNER_LEAKS))
		sum += reading->key.item == item ? reading->tally.count : 0;
	return (int64_t)sum;
}

static void read_balance(ProfileRun *run, GArray *rows)
{
	const Leaks *leaks = run->state;
	int64_t unseen = read_counter(run, HEAP_FREED_UNSEEN);

	rows_add(rows, (RowKey){.owner = run->owner, .metric = METRIC_ALLOCATIONS},
	         (Cell){.count = read_counter(run, HEAP_ALLOCATIONS)});
	rows_add(rows, (RowKey){.owner = run->owner, .metric = METRIC_FREES},
	         (Cell){.count = read_counter(run, HEAP_FREED) + unseen});
	rows_add(rows, (RowKey){.owner = run->owner, .metric = METRIC_OLDER_FREES},
	         (Cell){.count = read_counter(run, HEAP_FREED_OLDER)});
	run->heap->recent_ns =
		leaks->cleared_ns > leaks->options.run->refreshed_ns ? loop_now_ns() - leaks->cleared_ns : 0;
	if (unseen)
		profile_note(run,
		             "some blocks were freed by a function that is not watched, so others that are listed "
		             "may have been too");
	if (read_counter(run, HEAP_MASS_FREES))
		profile_note(run, "a whole heap was destroyed at once, and its blocks may still be listed");
	if (programs_settings(run->tools.programs)->lost[LOSS_ALLOCATIONS])
		profile_note(run, "some allocations are left out and counted as lost: the table holds %u blocks%s",
		             programs_table_limit(leaks->allocator->table_limit),
		             programs_are_replayed(run->tools.programs)
		                 ? ", and the basic tier forgets them all when it misses a hit"
		                 : "");
}

static void read_blocks(ProfileRun *run, Draft *draft)
{
	const Leaks *leaks = run->state;

	if (run->shown.on) {
		census_take(leaks->census);
		leaks->allocator->review(run);
	}
	read_balance(run, draft->flows);
	census_add_rows(leaks->census, draft->gauges);
}

void leaks_mark(ProfileRun *run, bool marked)
{
	const Leaks *leaks = run->state;

	if (marked && !run->shown.on) {
		notices_add(run->tools.notices, NOTICE_ERROR, "leaks are not being tracked: switch that on first");
		return;
	}
	g_clear_pointer(&run->heap->since_mark, g_array_unref);
	recorder_forget(leaks->options.recorder, marked_leaks_owner());
	run->heap->marked_ns = marked ? loop_now_ns() : 0;
	if (marked) {
		run->heap->since_mark = stacks_new();
		census_mark(leaks->census, run->heap->marked_ns);
	}
}

static void note_process(ProfileRun *run, ProcessChange change, uint32_t pid, uint64_t time_ns)
{
	const Leaks *leaks = run->state;

	if (change == PROCESS_WAS_HELD || change == PROCESS_REPLACED)
		heap_probes_catch_up(leaks->probes);
	else
		census_note_process(leaks->census, change, pid, time_ns);
}

static void catch_up(void *data)
{
	ProfileRun *run = data;
	Leaks *leaks = run->state;

	loop_cancel(&leaks->catch_up);
	if (heap_probes_catch_up(leaks->probes) > 0)
		profile_note(run, "an allocator was loaded after tracking began, and its first blocks were not seen");
}

static void note_file(ProfileRun *run)
{
	Leaks *leaks = run->state;

	if (!leaks->probes)
		return;
	heap_probes_obey_safety(leaks->probes);
	if (!leaks->catch_up)
		leaks->catch_up = loop_every(run->tools.context, 0, catch_up, run);
}

static void list_cost_sites(const ProfileRun *run, GArray *cost_sites)
{
	const Leaks *leaks = run->state;

	if (leaks->probes)
		heap_probes_list_cost_sites(leaks->probes, cost_sites);
	else
		g_array_append_vals(cost_sites, &(CostSite){.source = COST_SOURCE(COST_OF_PROFILE, run->id)}, 1);
}

Profiler leaks_profiler(LeaksOptions options)
{
	Leaks state = {.options = options};

	return (Profiler){
		.state = g_memdup2(&state, sizeof(state)),
		.start = start,
		.stop = stop,
		.release = release,
		.read = read_blocks,
		.clear = clear,
		.list_cost_sites = list_cost_sites,
		.note_process = note_process,
		.note_file = note_file,
	};
}
