#include "engine/measures/offcpu.h"

#include "bpf/shared_profiles.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"

typedef struct {
	Scheduler *scheduler;
	Spaces *spaces;
	StackTable *stacks;
	const RunState *tracing;
	GArray *cut_short; /* rows of the waits that were under way when it was switched off */
	GArray *open;      /* rows of the waits that were under way as the interval ended; or NULL */
	Interval *ahead;   /* what has been reported of waits that the kernel side has yet to count */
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
static GArray *list_waits(const ProfileRun *run)
{
	GArray *waits = g_array_new(FALSE, FALSE, sizeof(OpenWait));

	map_scan(programs_map(run->tools.programs, "waits"), sizeof(uint32_t), sizeof(struct wait), keep_wait,
	         waits);
	programs_drain(run->tools.programs);
	return waits;
}

/* Its stack is unknown if it has ended since it was listed. */
static void add_wait(const ProfileRun *run, const struct wait *wait, uint64_t until_ns, GArray *rows)
{
	const OffCpu *offcpu = run->state;
	KnownStack *stack = stack_table_find(offcpu->stacks, wait->stack);
	uint64_t since_ns = MAX(wait->since.left_ns, programs_settings(run->tools.programs)->waits_from_ns);

	if (stack && since_ns < until_ns)
		rows_add(rows, (RowKey){run->owner, METRIC_STACK, .path = stack_table_path(offcpu->stacks, stack)},
		         (Cell){.count = 1, .sum = (int64_t)(until_ns - since_ns)});
}

static void find_blocked_threads(ProfileRun *run)
{
	const OffCpu *offcpu = run->state;
	int failure = scheduler_find_blocked_threads(offcpu->scheduler);

	if (failure)
		profile_note(run, "threads that were blocked already count only from their next wait: %s",
		             g_strerror(failure));
}

static void begin(ProfileRun *run)
{
	const OffCpu *offcpu = run->state;
	volatile struct settings *settings = programs_settings(run->tools.programs);

	settings->waits_from_ns = MAX(settings->waits_from_ns, offcpu->tracing->started_ns);
	/* A held command waits for probetop, not for anything of its own. */
	if (run->tools.target->state != TARGET_HELD)
		find_blocked_threads(run);
}

static bool start(ProfileRun *run, GError **error)
{
	OffCpu *offcpu = run->state;

	if (!scheduler_start(offcpu->scheduler, SCHEDULER_WAITS, error))
		return false;
	if (!profile_has_tree(run))
		spaces_follow_everything(offcpu->spaces);
	if (!offcpu->cut_short) {
		offcpu->cut_short = rows_new();
		offcpu->ahead = history_sum(NULL);
	}
	programs_settings(run->tools.programs)->waits_from_ns = loop_now_ns();
	if (programs_settings(run->tools.programs)->tracing)
		begin(run);
	return true;
}

static void stop(ProfileRun *run)
{
	OffCpu *offcpu = run->state;

	scheduler_stop(offcpu->scheduler, SCHEDULER_WAITS);

	g_autoptr(GArray) waits = list_waits(run);
	uint64_t now_ns = loop_now_ns();

	ARRAY_FOREACH (const OpenWait, open, waits)
		if (map_delete(programs_map(run->tools.programs, "waits"), &open->thread) == 0)
			add_wait(run, &open->wait, now_ns, offcpu->cut_short);
	programs_settings(run->tools.programs)->waits_from_ns = 0;
}

static void release(ProfileRun *run)
{
	OffCpu *offcpu = run->state;

	g_clear_pointer(&offcpu->cut_short, g_array_unref);
	interval_unref(offcpu->ahead);
}

/* A wait that ended before it was listed would have all of its time in the next interval. */
static void end_interval(ProfileRun *run, uint64_t time_ns)
{
	OffCpu *offcpu = run->state;
	g_autoptr(GArray) waits = list_waits(run);

	offcpu->open = rows_new();
	ARRAY_FOREACH (const OpenWait, open, waits)
		add_wait(run, &open->wait, time_ns, offcpu->open);
}

/*
 * A long wait is reported as it goes on, and the kernel side counts all of it again when it ends, so what was
 * reported ahead is taken off. A wait that ends just now is neither open nor counted yet; rather than let a
 * figure fall, its part stays ahead until the next time.
 */
static void read_waits(ProfileRun *run, Draft *draft)
{
	OffCpu *offcpu = run->state;
	g_autoptr(GArray) gained = array_extend(rows_new(), offcpu->cut_short);
	g_autoptr(Interval) was_ahead = offcpu->ahead;
	GArray *ahead = g_steal_pointer(&offcpu->open) ?: rows_new();

	g_array_set_size(offcpu->cut_short, 0);
	tallies_add_rows(run->tools.tallies, run->id, run->owner, NULL, array_extend(gained, ahead));
	ARRAY_FOREACH (const Row, row, was_ahead->rows)
		rows_subtract(gained, row);
	rows_sort(gained);
	ARRAY_FOREACH (const Row, row, gained) {
		Cell cell = row->cell;

		rows_add(draft->flows, row->key, (Cell){.count = MAX(cell.count, 0), .sum = MAX(cell.sum, 0)});
		rows_add(ahead, row->key, (Cell){.count = MAX(-cell.count, 0), .sum = MAX(-cell.sum, 0)});
	}
	offcpu->ahead = interval_new((Interval){.rows = rows_sort(ahead)});
}

static void clear(ProfileRun *run)
{
	OffCpu *offcpu = run->state;

	g_array_set_size(offcpu->cut_short, 0);
	interval_unref(offcpu->ahead);
	offcpu->ahead = history_sum(NULL);
	if (run->shown.on)
		programs_settings(run->tools.programs)->waits_from_ns = loop_now_ns();
}

Profiler offcpu_profiler(Scheduler *scheduler, Spaces *spaces, StackTable *stacks, const RunState *tracing)
{
	OffCpu state = {.scheduler = scheduler, .spaces = spaces, .stacks = stacks, .tracing = tracing};

	return (Profiler){
		.state = g_memdup2(&state, sizeof(state)),
		.start = start,
		.stop = stop,
		.release = release,
		.read = read_waits,
		.clear = clear,
		.end_interval = end_interval,
		.begin = begin,
	};
}
