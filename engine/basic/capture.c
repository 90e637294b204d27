#include "engine/basic/capture.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture.skel.h"
#include "engine/basic/wants.h"
#include "engine/programs/perf_events.h"
#include "engine/system/arrays.h"
#include "engine/system/cause.h"
#include "symbols/error.h"
#include "symbols/kernel/tracefs.h"
#include "symbols/kernel/tracepoint.h"

static const struct {
	const char *program;
	const char *tracepoint; /* for a change of tasks, with the fields that are needed */
	const char *fields[2];
} KINDS[CAPTURE_KINDS] = {
	[CAPTURE_SITE] = {"on_function", NULL, {NULL}},
	[CAPTURE_HEAP_SITE] = {"on_function", NULL, {NULL}},
	[CAPTURE_KPROBE] = {"on_function", NULL, {NULL}},
	[CAPTURE_KRETPROBE] = {"on_function", NULL, {NULL}},
	[CAPTURE_TRACEPOINT] = {"on_tracepoint", NULL, {NULL}},
	[CAPTURE_SAMPLE] = {"on_sample", NULL, {NULL}},
	[CAPTURE_NEW_TASK] = {"on_task_change", "task:task_newtask", {"pid", "clone_flags"}},
	[CAPTURE_EXEC] = {"on_task_change", "sched:sched_process_exec", {"old_pid"}},
	[CAPTURE_EXIT] = {"on_task_change", "sched:sched_process_exit", {NULL}},
	[CAPTURE_TASK_GONE] = {"on_task_change", "sched:sched_process_free", {"pid"}},
};

typedef struct {
	uint32_t index;
	struct capture_row row; /* as the kernel has it */
} KeptRow;

struct Capture {
	Programs *programs;
	Closer *closer;
	struct bpf_object *object;
	Rings *rings;
	bool has_stack_rings;
	GArray *task_events;
	GHashTable *rows; /* KeptRow, by CAPTURE_ROW() */
	struct capture_row at_returns;
	bool expects_change;
	bool is_system_wide; /* this and the next are as the rows have them */
	bool follows_children;
	int sample_program; /* which the events of all threads share */
};

static int map_fd(const Capture *capture, const char *name)
{
	return bpf_object__find_map_fd_by_name(capture->object, name);
}

/* Without rings for stacks, each one that is asked for is counted as lost. */
static bool update_row(Capture *capture, uint64_t key, KeptRow *kept, bool is_new)
{
	struct capture_row row = wants_of_row(capture->programs, key, &kept->row, &capture->at_returns);

	if (row.flags & CAPTURE_STACK && !capture->has_stack_rings) {
		capture->has_stack_rings = true;
		rings_open(capture->rings, RING_OF_STACKS, map_fd(capture, "stacks"));
	}
	if (!is_new && memcmp(&row, &kept->row, sizeof(row)) == 0)
		return true;
	kept->row = row;
	return bpf_map_update_elem(map_fd(capture, "rows"), &kept->index, &row, BPF_ANY) == 0;
}

static void update_each_row(void *key, void *row, void *capture)
{
	update_row(capture, GPOINTER_TO_SIZE(key), row, false);
}

static void add_needs_at_return(void *key, G_GNUC_UNUSED void *row, void *data)
{
	Capture *capture = data;

	wants_add_at_return(capture->programs, GPOINTER_TO_SIZE(key), &capture->at_returns);
}

void capture_expect_change(Capture *capture)
{
	capture->expects_change = true;
}

void capture_update_rows(Capture *capture)
{
	const volatile struct settings *settings = programs_settings(capture->programs);
	struct capture_row former = capture->at_returns;

	if (!capture->expects_change && capture->is_system_wide == settings->system_wide &&
	    capture->follows_children == settings->follow_children)
		return;
	capture->expects_change = false;
	capture->is_system_wide = settings->system_wide;
	capture->follows_children = settings->follow_children;
	capture->at_returns = (struct capture_row){0};
	g_hash_table_foreach(capture->rows, add_needs_at_return, capture);
	/* The calls of a probe that has just been muted are still to return. */
	if (!(capture->at_returns.flags & CAPTURE_OPENS_CALL))
		capture->at_returns = former;
	g_hash_table_foreach(capture->rows, update_each_row, capture);
}

/* NULL, with errno, on failure. */
static const KeptRow *find_or_add_row(Capture *capture, uint64_t key, struct capture_row row)
{
	KeptRow *kept = g_hash_table_lookup(capture->rows, GSIZE_TO_POINTER(key));

	errno = ENOSPC;
	if (kept || g_hash_table_size(capture->rows) == CAPTURE_ROWS_MAX)
		return kept;
	kept = g_memdup2(&(KeptRow){g_hash_table_size(capture->rows), row}, sizeof(KeptRow));
	g_hash_table_insert(capture->rows, GSIZE_TO_POINTER(key), kept);
	return update_row(capture, key, kept, true) ? kept : NULL;
}

/* A number of 64 bits is loaded by a pair of instructions, with a half in each. */
static int load_copy(const Capture *capture, enum capture_kind kind, uint64_t cookie, uint64_t row)
{
	const struct bpf_program *original =
		bpf_object__find_program_by_name(capture->object, KINDS[kind].program);
	size_t count = bpf_program__insn_cnt(original);
	g_autofree struct bpf_insn *code = g_memdup2(bpf_program__insns(original), count * sizeof(*code));
	LIBBPF_OPTS(bpf_prog_load_opts, options, .kern_version = bpf_object__kversion(capture->object));

	for (size_t i = 0; i + 1 < count; i++) {
		uint64_t number = (uint64_t)code[i + 1].imm << 32 | (uint32_t)code[i].imm;

		if (code[i].code != (BPF_LD | BPF_DW) ||
		    (number != CAPTURE_COOKIE_MARK && number != CAPTURE_ROW_MARK))
			continue;
		number = number == CAPTURE_ROW_MARK ? row : cookie;
		code[i].imm = (int32_t)number;
		code[i + 1].imm = (int32_t)(number >> 32);
	}
	return bpf_prog_load(bpf_program__type(original), KINDS[kind].program, "Dual BSD/GPL", code, count,
	                     &options);
}

bool capture_attach(Capture *capture, enum capture_kind kind, uint64_t cookie, int event)
{
	uint64_t key = CAPTURE_ROW(kind, CAPTURE_IS_SITE(kind) ? cookie % SITES_MAX : (uint32_t)cookie);
	bool is_shared = kind == CAPTURE_SAMPLE;
	const KeptRow *kept = find_or_add_row(capture, key, (struct capture_row){0});

	if (!kept)
		return false;

	int program = is_shared && capture->sample_program >= 0
	                  ? capture->sample_program
	                  : load_copy(capture, kind, cookie, CAPTURE_ROW(kind, kept->index));
	bool is_attached = program >= 0 && ioctl(event, PERF_EVENT_IOC_SET_BPF, program) == 0;

	if (is_shared)
		capture->sample_program = program;
	else if (program >= 0)
		close(program);
	return is_attached;
}

static bool watch_tasks(Capture *capture, int tracefs, enum capture_kind kind)
{
	g_autoptr(Tracepoint) tracepoint = tracepoint_read(tracefs, KINDS[kind].tracepoint);
	struct capture_row row = {0};

	errno = ENOENT;
	for (int i = 0; tracepoint && i < 2 && KINDS[kind].fields[i]; i++) {
		const struct tep_format_field *field = tep_find_field(tracepoint->event, KINDS[kind].fields[i]);

		if (!field)
			return false;
		row.task_fields[i] = (uint16_t)field->offset;
	}

	int event = tracepoint ? perf_open_tracepoint((uint32_t)tracepoint->event->id) : -1;

	if (event < 0)
		return false;
	g_array_append_val(capture->task_events, event);
	return find_or_add_row(capture, CAPTURE_ROW(kind, 0), row) &&
	       capture_attach(capture, kind, TASK_COOKIE(row.task_fields), event);
}

/* Before Linux 5.0 a program must state the kernel's exact version, whose last part Debian's uname leaves
 * out. */
static uint32_t find_kernel_version(uint32_t by_uname)
{
	for (int attempt = -1; attempt <= UINT8_MAX; attempt++) {
		uint32_t version = attempt < 0 ? by_uname : (by_uname & ~UINT8_MAX) | attempt;
		LIBBPF_OPTS(bpf_prog_load_opts, options, .kern_version = version);

		if (program_try_empty(BPF_PROG_TYPE_KPROBE, &options) != EINVAL)
			return version;
	}
	return by_uname;
}

static bool start(Capture *capture, GError **error)
{
	size_t size;
	const void *elf = capture_bpf__elf_bytes(&size);

	capture->object = bpf_object__open_mem(elf, size, NULL);
	if (!capture->object)
		return programs_explain_failure(errno, error);

	struct bpf_map *followed = bpf_object__find_map_by_name(capture->object, "followed");

	bpf_map__set_max_entries(followed, programs_table_limit(bpf_map__max_entries(followed)));
	bpf_object__set_kversion(capture->object, find_kernel_version(bpf_object__kversion(capture->object)));
	if (bpf_object__load(capture->object) != 0)
		return programs_explain_failure(errno, error);

	capture->rings = rings_new(map_fd(capture, "allowed"));

	int tracefs = tracefs_open(error);

	if (tracefs < 0)
		return false;

	bool works = rings_open(capture->rings, RING_OF_HITS, map_fd(capture, "hits")) &&
	             rings_open(capture->rings, RING_OF_TASK_CHANGES, map_fd(capture, "task_changes"));

	for (enum capture_kind kind = CAPTURE_TASK_GONE; works && kind >= CAPTURE_NEW_TASK; kind--)
		works = watch_tasks(capture, tracefs, kind);
	if (!works)
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		            "the kernel refused a perf event (%s): see probetop --doctor", cause_describe(errno));
	close(tracefs);
	return works;
}

Capture *capture_new(Programs *programs, Closer *closer, GError **error)
{
	Capture *capture = g_new(Capture, 1);

	*capture = (Capture){programs, closer, .task_events = g_array_new(FALSE, FALSE, sizeof(int)),
	                     .rows = g_hash_table_new_full(NULL, NULL, NULL, g_free), .sample_program = -1};
	if (!start(capture, error))
		g_clear_pointer(&capture, capture_free);
	return capture;
}

void capture_free(Capture *capture)
{
	if (!capture)
		return;
	ARRAY_FOREACH (const int, event, capture->task_events)
		closer_take_fd(capture->closer, *event);
	if (capture->sample_program >= 0)
		close(capture->sample_program);
	g_array_unref(capture->task_events);
	g_hash_table_unref(capture->rows);
	g_clear_pointer(&capture->rings, rings_free);
	bpf_object__close(capture->object);
	g_free(capture);
}

Rings *capture_rings(const Capture *capture)
{
	return capture->rings;
}

void capture_follow(const Capture *capture, uint32_t thread)
{
	if (bpf_map_update_elem(map_fd(capture, "followed"), &thread, &thread, BPF_ANY) != 0)
		programs_settings(capture->programs)->lost[LOSS_CHILDREN]++;
}

struct capture_losses capture_read_losses(const Capture *capture)
{
	struct capture_losses losses = {0};

	bpf_map_lookup_elem(map_fd(capture, "losses"), &(uint32_t){0}, &losses);
	return losses;
}
