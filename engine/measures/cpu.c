#include "engine/measures/cpu.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/programs/perf_events.h"
#include "engine/system/arrays.h"
#include "engine/system/cause.h"
#include "engine/system/loop.h"
#include "profile.skel.h"
#include "symbols/error.h"

#define LISTINGS_MAX 5
#define EVERY_THREAD (-1)
#define ANY_CPU (-1)
/* For explained calls, so that a burst of 10 ms has a few samples. */
#define LENT_HZ 249

typedef struct {
	Spaces *spaces;
	const ProcessTree *tree;
	bool follow_children;
	struct bpf_object *object;   /* NULL in the basic tier */
	uint32_t hz;                 /* of the events */
	GArray *events;              /* descriptors; NULL while it is off */
	struct bpf_link *exec_watch; /* only while a tree is sampled */
	GSource *check;
} Sampler;

/* A sample of a clock stands for a fixed amount of CPU time. Those of a cycle counter only average that. */
static struct perf_event_attr describe_event(uint32_t hz, bool by_cycles)
{
	return (struct perf_event_attr){
		.type = by_cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = by_cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
		.sample_freq = hz,
		.freq = 1,
	};
}

/* 0, or the error. A thread that has just exited and a CPU that is offline are none. */
static int add_event(const ProfileRun *run, struct perf_event_attr event, pid_t thread, int cpu)
{
	const Sampler *sampler = run->state;
	int fd = perf_open(event, thread, cpu);

	if (fd < 0)
		return errno == ESRCH || errno == ENODEV ? 0 : errno;
	g_array_append_val(sampler->events, fd);
	if (!sampler->object)
		return programs_capture(run->tools.programs, CAPTURE_SAMPLE, 0, fd) ? 0 : errno;

	int program = bpf_program__fd(bpf_object__find_program_by_name(sampler->object, "on_sample"));

	return ioctl(fd, PERF_EVENT_IOC_SET_BPF, program) == 0 ? 0 : errno;
}

static int add_thread(ProfileRun *run, uint32_t thread)
{
	Sampler *sampler = run->state;
	struct perf_event_attr event = describe_event(sampler->hz, false);

	event.inherit = 1;
	event.inherit_thread = !sampler->follow_children;
	return add_event(run, event, (pid_t)thread, ANY_CPU);
}

/* The set of their ids. */
static GHashTable *list_threads(const ProfileRun *run)
{
	GHashTable *all = g_hash_table_new(NULL, NULL);

	programs_drain(run->tools.programs);

	g_autoptr(GArray) pids = process_tree_list(((const Sampler *)run->state)->tree);

	ARRAY_FOREACH (const uint32_t, pid, pids) {
		g_autoptr(GArray) threads = procfs_list_threads(*pid);

		ARRAY_FOREACH (const uint32_t, thread, threads)
			g_hash_table_add(all, GUINT_TO_POINTER(*thread));
	}
	return all;
}

static int add_threads(ProfileRun *run, GHashTable *threads)
{
	GHashTableIter each;
	void *thread;
	int failure = 0;

	g_hash_table_iter_init(&each, threads);
	while (!failure && g_hash_table_iter_next(&each, &thread, NULL))
		failure = add_thread(run, GPOINTER_TO_UINT(thread));
	return failure;
}

static gboolean is_among(void *thread, G_GNUC_UNUSED void *value, void *threads)
{
	return g_hash_table_contains(threads, thread);
}

/* A thread that starts meanwhile may or may not have inherited an event, so the only cure is to start over.
 */
static int sample_tree(ProfileRun *run)
{
	const Sampler *sampler = run->state;

	for (int listing = 1;; listing++) {
		g_autoptr(GHashTable) threads = list_threads(run);
		int failure = add_threads(run, threads);
		g_autoptr(GHashTable) newcomers = list_threads(run);

		g_hash_table_foreach_remove(newcomers, is_among, threads);
		if (failure || g_hash_table_size(newcomers) == 0)
			return failure;
		if (listing == LISTINGS_MAX) {
			profile_note(run, "%u threads started as sampling began, and may not be sampled",
			             g_hash_table_size(newcomers));
			return 0;
		}
		g_array_set_size(sampler->events, 0);
	}
}

static int sample_cpus(ProfileRun *run, bool by_cycles)
{
	Sampler *sampler = run->state;
	int failure = 0;

	g_array_set_size(sampler->events, 0);
	for (int cpu = 0; !failure && cpu < libbpf_num_possible_cpus(); cpu++)
		failure = add_event(run, describe_event(sampler->hz, by_cycles), EVERY_THREAD, cpu);
	return failure || sampler->events->len > 0 ? failure : ENODEV;
}

/* A cycle counter also sees code that runs with interrupts off. */
static int sample_machine(ProfileRun *run)
{
	spaces_follow_everything(((Sampler *)run->state)->spaces);
	return sample_cpus(run, true) == 0 ? 0 : sample_cpus(run, false);
}

static void close_event(void *fd)
{
	close(*(int *)fd);
}

static void close_events(ProfileRun *run)
{
	Sampler *sampler = run->state;

	loop_cancel(&sampler->check);
	g_clear_pointer(&sampler->exec_watch, bpf_link__destroy);
	g_clear_pointer(&sampler->events, g_array_unref);
}

static int watch_and_sample_tree(ProfileRun *run)
{
	Sampler *sampler = run->state;
	int failure = sample_tree(run);

	if (failure || !sampler->object)
		return failure;
	sampler->exec_watch = bpf_program__attach(bpf_object__find_program_by_name(sampler->object, "on_exec"));
	return sampler->exec_watch ? 0 : errno;
}

static void keep_pid(void *pids, const void *pid, G_GNUC_UNUSED const void *value)
{
	g_array_append_vals(pids, pid, 1);
}

/* The record of a process's mappings is a perf event too. False if no process has lost its events. */
static bool follow_dropped_processes(const ProfileRun *run)
{
	const Sampler *sampler = run->state;
	Map dropped = MAP_IN_KERNEL(bpf_object__find_map_fd_by_name(sampler->object, "own_dropped"));
	g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	map_walk(dropped, sizeof(uint32_t), sizeof(uint32_t), keep_pid, pids);
	ARRAY_FOREACH (const uint32_t, pid, pids) {
		map_delete(dropped, pid);
		spaces_follow(sampler->spaces, *pid, sampler->follow_children);
		spaces_adopt(sampler->spaces, *pid);
	}
	return pids->len > 0;
}

/* Such a process may have threads and children by now, so all events are opened anew and none is doubled. */
static void restore_dropped_events(void *data)
{
	ProfileRun *run = data;
	Sampler *sampler = run->state;

	loop_cancel(&sampler->check);
	if (!sampler->exec_watch || !follow_dropped_processes(run))
		return;
	profile_note(run, "the kernel stops sampling a process that runs a set-user-ID, set-group-ID or "
	                  "unreadable program: its first moments there are missing");
	g_array_set_size(sampler->events, 0);

	int failure = sample_tree(run);

	if (failure)
		profile_note(run, "some threads are no longer sampled: %s", cause_describe(failure));
}

static bool explain_failure(const ProfileRun *run, int number, GError **error)
{
	if (number == EINVAL)
		return refuse(error, ERROR_UNSUPPORTED,
		              "the kernel refused to sample at %u Hz: ask for no more than the sysctl "
		              "kernel.perf_event_max_sample_rate",
		              ((const Sampler *)run->state)->hz);
	if (number == EMFILE)
		return refuse(error, ERROR_FAILED,
		              "sampling takes a file descriptor for each thread: raise the hard limit (ulimit -Hn)");
	return refuse(error, ERROR_FAILED, "the kernel refused to sample: %s", g_strerror(number));
}

/* For the profile, if it `counts`, and for explained calls, if it is lent. */
static bool open_events(ProfileRun *run, bool counts, GError **error)
{
	Sampler *sampler = run->state;
	uint32_t stride = !counts ? 0 : run->is_lent ? (LENT_HZ - 1) / run->shown.hz + 1 : 1;

	close_events(run);
	programs_settings(run->tools.programs)->profile_stride = stride;
	sampler->hz = counts ? run->shown.hz * stride : LENT_HZ;
	if (!counts && !run->is_lent)
		return true;
	if (!sampler->object && !programs_are_replayed(run->tools.programs)) {
		sampler->object = programs_load(run->tools.programs, profile_bpf__elf_bytes, NULL, NULL, error);
		if (!sampler->object)
			return false;
	}
	sampler->events = g_array_new(FALSE, FALSE, sizeof(int));
	g_array_set_clear_func(sampler->events, close_event);

	int failure = profile_has_tree(run) ? watch_and_sample_tree(run) : sample_machine(run);

	if (failure)
		close_events(run);
	return !failure || explain_failure(run, failure, error);
}

static void stop(ProfileRun *run)
{
	open_events(run, false, NULL);
}

static bool start(ProfileRun *run, GError **error)
{
	if (open_events(run, true, error))
		return true;
	stop(run);
	return false;
}

bool cpu_lend_samples(ProfileRun *run, bool lends, GError **error)
{
	if (run->is_lent == lends)
		return true;
	run->is_lent = lends;
	if (open_events(run, run->shown.on, error))
		return true;
	run->is_lent = false;
	open_events(run, run->shown.on, NULL);
	return false;
}

uint32_t cpu_sample_hz(const ProfileRun *run)
{
	const Sampler *sampler = run->state;

	return sampler->events ? sampler->hz : 0;
}

static void release(ProfileRun *run)
{
	close_events(run);
	bpf_object__close(((Sampler *)run->state)->object);
}

static void read_samples(ProfileRun *run, Draft *draft)
{
	restore_dropped_events(run);
	tallies_add_rows(run->tools.tallies, run->id, run->owner, NULL, draft->flows);
}

static void clear(ProfileRun *run)
{
	run->shown.note = NULL;
}

static void note_process(ProfileRun *run, ProcessChange change, uint32_t pid, G_GNUC_UNUSED uint64_t time_ns)
{
	Sampler *sampler = run->state;
	int failure = change == PROCESS_WAS_HELD && sampler->events ? add_thread(run, pid) : 0;

	if (change == PROCESS_REPLACED && sampler->events) {
		g_array_set_size(sampler->events, 0);
		failure = sample_tree(run);
	}
	if (change == PROCESS_EXECUTED && !sampler->check)
		sampler->check = loop_every(run->tools.context, NS_PER_MS, restore_dropped_events, run);
	if (failure)
		profile_note(run, "process %u cannot be sampled: %s", pid, g_strerror(failure));
}

Profiler cpu_profiler(Spaces *spaces, const ProcessTree *tree, bool follow_children)
{
	Sampler state = {.spaces = spaces, .tree = tree, .follow_children = follow_children};

	return (Profiler){
		.state = g_memdup2(&state, sizeof(state)),
		.start = start,
		.stop = stop,
		.release = release,
		.read = read_samples,
		.clear = clear,
		.note_process = note_process,
	};
}
