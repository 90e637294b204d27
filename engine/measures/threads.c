#include "engine/measures/threads.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "engine/measures/thread_ledger.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"
#include "symbols/error.h"
#include "threads.skel.h"

#define USUAL_PAUSE_NS (200 * NS_PER_MS)
#define NEWCOMERS_PAUSE_NS (10 * NS_PER_MS)
#define LONGEST_PAUSE_NS (4 * NS_PER_SECOND)
/* Looking may take one part in so many of a CPU, and what is not used is saved up to a limit. */
#define BUDGET_PARTS 500
#define SAVINGS_MAX_NS ((int64_t)(100 * NS_PER_MS))
/* A look that takes longer has read a file's names, which happens once. */
#define CHARGE_MAX_NS ((int64_t)(10 * NS_PER_MS))
/* From about so many a second, the perf events on a process's threads cost it 1% of a CPU. */
#define MANY_SWITCHES 10000
#define RECORDS_AT_ONCE 256

typedef struct {
	Spaces *spaces;
	StackTable *stacks;
	struct bpf_object *object;
	struct bpf_link *iterator;
	ThreadLedger *ledger;
	GSource *timer;     /* NULL unless it is watching */
	uint64_t looked_ns; /* when the last look began */
	uint64_t unreported_ns;
	int64_t savings_ns;
	uint64_t switches; /* of the threads that the last look found */
} Watcher;

static int64_t own_cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * (int64_t)NS_PER_SECOND + time.tv_nsec;
}

/* NULL if the record has no sample. What was read after the thread had run again is left out. */
static const Path *path_of(const ProfileRun *run, const struct thread_record *record)
{
	const Watcher *watcher = run->state;
	KnownStack *stack = record->stack ? stack_table_take(watcher->stacks, record->stack) : NULL;
	const Path *whole = stack ? stack_table_path(watcher->stacks, stack) : NULL;

	if (!whole || record->stack_part == STACK_PART_ALL)
		return whole;

	Path path = *whole;

	path.incomplete = "the wait ended while its stack was being read";
	path.depth = 0;
	while (record->stack_part == STACK_PART_KERNEL && path.depth < whole->depth &&
	       whole->frames[path.depth]->kernel)
		path.depth++;
	return store_path(run->tools.store, &path);
}

static GArray *read_records(ProfileRun *run)
{
	const Watcher *watcher = run->state;
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	int fd = bpf_iter_create(bpf_link__fd(watcher->iterator));
	uint8_t some[RECORDS_AT_ONCE * sizeof(struct thread_record)];
	ssize_t got = -1;

	while (fd >= 0 && ((got = read(fd, some, sizeof(some))) > 0 || (got < 0 && errno == EAGAIN)))
		g_byte_array_append(bytes, some, (guint)MAX(got, 0));
	if (got < 0)
		profile_note(run, "the threads could not always be listed: %s", g_strerror(errno));
	if (fd >= 0)
		close(fd);
	return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct thread_record)), bytes->data,
	                           bytes->len / sizeof(struct thread_record));
}

/* The kernel switches a thread's perf events along with it, where no BPF program can time that. */
static void note_switches(ProfileRun *run, const GArray *records, uint64_t passed_ns)
{
	Watcher *watcher = run->state;
	uint64_t before = watcher->switches;

	watcher->switches = 0;
	ARRAY_FOREACH (const struct thread_record, record, records)
		watcher->switches += record->switches;
	if (before && profile_has_tree(run) && !run->shown.note && passed_ns >= USUAL_PAUSE_NS / 2 &&
	    rate_over(watcher->switches - MIN(before, watcher->switches), passed_ns) > MANY_SWITCHES)
		run->shown.note = store_text(
			run->tools.store,
			"the target has switched threads over 10,000 times a second: being traced slows each switch, "
			"most of all with the CPU profile on, and the cost that is shown leaves that out");
}

static void on_timer(void *run);

static void plan_next_look(ProfileRun *run)
{
	Watcher *watcher = run->state;
	struct wanted_threads wanted;
	bool has_newcomer = thread_ledger_choose(watcher->ledger, &wanted);
	uint64_t pause_ns = has_newcomer ? NEWCOMERS_PAUSE_NS : USUAL_PAUSE_NS;

	bpf_map_update_elem(bpf_object__find_map_fd_by_name(watcher->object, "own_wanted"), &(uint32_t){0},
	                    &wanted, BPF_ANY);
	/* At a fixed pace, every look would find a thread that has the same pace in the same place. */
	pause_ns = (uint64_t)((double)pause_ns * g_random_double_range(0.5, 1.5));
	if (watcher->savings_ns < 0)
		pause_ns += (uint64_t)-watcher->savings_ns * BUDGET_PARTS;
	loop_cancel(&watcher->timer);
	watcher->timer = loop_every(run->tools.context, pause_ns, on_timer, run);
}

static void look(ProfileRun *run)
{
	Watcher *watcher = run->state;
	int64_t began_cpu_ns = own_cpu_ns();
	uint64_t now_ns = loop_now_ns();
	uint64_t passed_ns = now_ns - watcher->looked_ns;
	g_autoptr(GArray) records = read_records(run);

	programs_drain(run->tools.programs);
	ARRAY_FOREACH (const struct thread_record, record, records)
		thread_ledger_note(watcher->ledger, record, path_of(run, record));
	note_switches(run, records, passed_ns);
	if (records->len && !g_array_index(records, struct thread_record, 0).counts_waiting)
		profile_note(run, "this kernel lacks CONFIG_SCHED_INFO, so waiting for a CPU may count as blocked");

	int64_t spent_ns = own_cpu_ns() - began_cpu_ns;

	watcher->looked_ns = now_ns;
	watcher->unreported_ns += passed_ns;
	watcher->savings_ns += (int64_t)(passed_ns / BUDGET_PARTS) - MIN(spent_ns, CHARGE_MAX_NS);
	watcher->savings_ns =
		CLAMP(watcher->savings_ns, -(int64_t)(LONGEST_PAUSE_NS / BUDGET_PARTS), SAVINGS_MAX_NS);
	plan_next_look(run);
}

static void on_timer(void *run)
{
	look(run);
}

static void on_thread_exit(void *data, const void *record, G_GNUC_UNUSED size_t size)
{
	const Watcher *watcher = data;

	if (watcher->timer)
		thread_ledger_note_exit(watcher->ledger, record);
}

static void begin(ProfileRun *run)
{
	Watcher *watcher = run->state;

	watcher->looked_ns = loop_now_ns();
	watcher->savings_ns = SAVINGS_MAX_NS;
	watcher->switches = 0;
	thread_ledger_restart(watcher->ledger, watcher->looked_ns);
	/* The first look finds the threads that are blocked, and the second takes their stacks. */
	look(run);
	look(run);
}

static bool load(ProfileRun *run, GError **error)
{
	Watcher *watcher = run->state;

	if (!watcher->object)
		watcher->object = programs_load(run->tools.programs, threads_bpf__elf_bytes, NULL, NULL, error);
	if (!watcher->object)
		return false;
	watcher->iterator =
		bpf_program__attach_iter(bpf_object__find_program_by_name(watcher->object, "on_thread"), NULL);
	if (!watcher->iterator)
		return refuse(error, ERROR_UNSUPPORTED, "the kernel refused to list threads: %s", g_strerror(errno));
	watcher->ledger = thread_ledger_new(run->tools.store);
	programs_on_record(run->tools.programs, RECORD_THREAD_EXIT, on_thread_exit, watcher);
	return true;
}

static bool start(ProfileRun *run, GError **error)
{
	const Watcher *watcher = run->state;

	if (run->tools.target->kind == TARGET_BINARY)
		return refuse(error, ERROR_USAGE,
		              "threads are watched in a process, a command or the whole machine, not in a file");
	if (!watcher->iterator && !load(run, error))
		return false;
	if (!profile_has_tree(run))
		spaces_follow_everything(watcher->spaces);
	programs_settings(run->tools.programs)->watches_threads = true;
	if (programs_settings(run->tools.programs)->tracing)
		begin(run);
	return true;
}

static void stop(ProfileRun *run)
{
	Watcher *watcher = run->state;

	if (watcher->timer)
		look(run);
	loop_cancel(&watcher->timer);
	programs_settings(run->tools.programs)->watches_threads = false;
}

static void release(ProfileRun *run)
{
	Watcher *watcher = run->state;

	loop_cancel(&watcher->timer);
	thread_ledger_free(watcher->ledger);
	bpf_link__destroy(watcher->iterator);
	bpf_object__close(watcher->object);
}

static void read_threads(ProfileRun *run, Draft *draft)
{
	Watcher *watcher = run->state;

	if (watcher->timer)
		look(run);
	thread_ledger_take_rows(watcher->ledger, draft->time.from_ns, draft->flows);
	rows_add_count(draft->flows, (RowKey){.owner = run->owner, .metric = METRIC_ATTACHED_NS},
	               watcher->unreported_ns);
	watcher->unreported_ns = 0;
}

static void clear(ProfileRun *run)
{
	Watcher *watcher = run->state;

	thread_ledger_free(watcher->ledger);
	watcher->ledger = thread_ledger_new(run->tools.store);
	watcher->unreported_ns = 0;
	if (watcher->timer)
		begin(run);
}

union task_name threads_kernel_name(const ProfileRun *run, const char *name)
{
	const Watcher *watcher = run->state;
	const union task_name *known = watcher->ledger ? thread_ledger_find_name(watcher->ledger, name) : NULL;
	union task_name plain = {0};

	g_strlcpy(plain.text, name, sizeof(plain.text));
	return known ? *known : plain;
}

Profiler threads_profiler(Spaces *spaces, StackTable *stacks)
{
	Watcher state = {.spaces = spaces, .stacks = stacks};

	return (Profiler){
		.state = g_memdup2(&state, sizeof(state)),
		.start = start,
		.stop = stop,
		.release = release,
		.read = read_threads,
		.clear = clear,
		.begin = begin,
	};
}
