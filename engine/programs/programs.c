#include "engine/programs/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/programs/ring.h"
#include "engine/system/arrays.h"
#include "engine/system/cause.h"
#include "engine/system/destination.h"
#include "lifecycle.skel.h"
#include "symbols/error.h"

#define INITIAL_PID_NAMESPACE 0xeffffffcU

/* The kernel allows a program no more. */
#define FUNCTIONS_MAX 256

typedef struct {
	uint64_t start;
	uint32_t length;
} CodeSpan;

struct Programs {
	Replayer replayer; /* all zeros in the full tier */
	GHashTable *maps;  /* name -> descriptor */
	struct bpf_object *lifecycle;
	GPtrArray *lifecycle_links;
	struct settings *settings;
	struct site_rows *sites;
	struct call_slot *call_slots;
	Ring *records;
	GArray *code; /* the CodeSpans of the programs that have been loaded */
	struct {
		RecordHandler *handle;
		void *data;
	} handlers[RECORD_TYPES];
};

G_GNUC_PRINTF(2, 0)
static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	const char *path = g_getenv("PROBETOP_BPF_LOG");
	int fd;
	FILE *log = path && level != LIBBPF_DEBUG && destination_open(path, O_APPEND, &fd, NULL) == 0
	                ? fdopen(fd, "a")
	                : NULL;

	if (log) {
		vfprintf(log, format, arguments);
		fclose(log);
	}
	return 0;
}

bool programs_explain_failure(int number, GError **error)
{
	/* libbpf turns EMFILE into EBADFD when it loads a program. */
	if (number == EMFILE || number == ENFILE || number == EBADFD)
		return refuse(error, ERROR_FAILED, "cannot load a BPF program: %s",
		              cause_describe(number == EBADFD ? EMFILE : number));
	if (number == EPERM && geteuid() != 0)
		return refuse(error, ERROR_PERMISSION, "tracing needs root privileges: run probetop with sudo");
	if (number == EPERM)
		return refuse(error, ERROR_PERMISSION,
		              "the kernel does not permit tracing here: it needs CAP_SYS_ADMIN (in a container, "
		              "--privileged) and no lockdown");
	return refuse(error, ERROR_UNSUPPORTED,
	              "the kernel refused a BPF program (%s): set PROBETOP_BPF_LOG to a file for its reasons",
	              g_strerror(number));
}

uint32_t programs_table_limit(uint32_t usual)
{
	const char *text = g_getenv("PROBETOP_TABLE_LIMIT");
	guint64 limit = usual;

	return text && g_ascii_string_to_unsigned(text, 10, 1, usual, &limit, NULL) ? limit : usual;
}

uint32_t programs_limit_of(const char *map, uint32_t usual)
{
	static const char *const names[] = {"stack_tallies", "sent_stacks", "group_tallies", "groups",   "calls",
	                                    "waits",         "blocks",      "slab_objects",  "journals", NULL};

	return g_strv_contains(names, map) ? programs_table_limit(usual) : usual;
}

static bool is_shared(const struct bpf_map *map)
{
	return !bpf_map__is_internal(map) && !g_str_has_prefix(bpf_map__name(map), "own_");
}

Map programs_map(const Programs *programs, const char *name)
{
	void *fd;

	if (programs_are_replayed(programs))
		return programs->replayer.find_map(programs->replayer.self, name);
	return MAP_IN_KERNEL(g_hash_table_lookup_extended(programs->maps, name, NULL, &fd) ? GPOINTER_TO_INT(fd)
	                                                                                   : -1);
}

static void note_code(Programs *programs, const struct bpf_program *program)
{
	uint64_t starts[FUNCTIONS_MAX] = {0};
	uint32_t lengths[FUNCTIONS_MAX] = {0};
	struct bpf_prog_info info = {.nr_jited_ksyms = FUNCTIONS_MAX,
	                             .jited_ksyms = (uintptr_t)starts,
	                             .nr_jited_func_lens = FUNCTIONS_MAX,
	                             .jited_func_lens = (uintptr_t)lengths};

	if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &(uint32_t){sizeof(info)}) != 0)
		return;
	for (uint32_t i = 0; i < FUNCTIONS_MAX && starts[i]; i++)
		g_array_append_vals(programs->code, &(CodeSpan){starts[i], lengths[i]}, 1);
}

int program_load_empty(enum bpf_prog_type type, struct bpf_prog_load_opts *options)
{
	static const struct bpf_insn do_nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
	                                             {.code = BPF_JMP | BPF_EXIT}};

	return bpf_prog_load(type, NULL, "Dual BSD/GPL", do_nothing, G_N_ELEMENTS(do_nothing), options);
}

int program_try_empty(enum bpf_prog_type type, struct bpf_prog_load_opts *options)
{
	int program = program_load_empty(type, options);

	return program < 0 ? errno : close(program);
}

uint64_t program_count_skipped(int fd)
{
	struct bpf_prog_info info = {0};

	return bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof(info)}) == 0 ? info.recursion_misses : 0;
}

bool programs_own_address(const Programs *programs, uint64_t address)
{
	ARRAY_FOREACH (const CodeSpan, span, programs->code) {
		if (address - span->start < span->length)
			return true;
	}
	return false;
}

/* 0, or an error number. libbpf takes a feature for missing if its test finds no descriptor, and fails oddly.
 */
static int check_spare_descriptors(void)
{
	int spare[4], count = 0, failure = 0;

	while (count < (int)G_N_ELEMENTS(spare) && !failure) {
		spare[count] = open("/", O_PATH | O_CLOEXEC);
		failure = spare[count] < 0 ? errno : 0;
		count += !failure;
	}
	while (count > 0)
		close(spare[--count]);
	return failure;
}

struct bpf_object *programs_load(Programs *programs, ObjectBytes *bytes, ObjectSetup *setup, void *data,
                                 GError **error)
{
	if (!programs_are_full(programs, error))
		return NULL;

	size_t size;
	const void *elf = bytes(&size);
	struct bpf_object *object = bpf_object__open_mem(elf, size, NULL);
	struct bpf_map *map;
	struct bpf_program *program;
	int failure = 0;

	if (!object) {
		programs_explain_failure(errno, error);
		return NULL;
	}
	bpf_object__for_each_map(map, object)
	{
		bpf_map__set_max_entries(map, programs_limit_of(bpf_map__name(map), bpf_map__max_entries(map)));
		if (!failure && is_shared(map) && programs_map(programs, bpf_map__name(map)).fd >= 0)
			failure = -bpf_map__reuse_fd(map, programs_map(programs, bpf_map__name(map)).fd);
	}
	if (setup)
		setup(object, data);
	failure = failure ?: check_spare_descriptors() ?: -bpf_object__load(object);
	if (failure) {
		programs_explain_failure(failure, error);
		bpf_object__close(object);
		return NULL;
	}
	bpf_object__for_each_map(map, object)
	{
		if (is_shared(map) && programs_map(programs, bpf_map__name(map)).fd < 0)
			g_hash_table_insert(programs->maps, g_strdup(bpf_map__name(map)),
			                    GINT_TO_POINTER(fcntl(bpf_map__fd(map), F_DUPFD_CLOEXEC, 0)));
	}
	bpf_object__for_each_program(program, object)
	{
		note_code(programs, program);
	}
	return object;
}

static void size_tables(struct bpf_object *object, void *planned)
{
	static const struct {
		const char *name;
		Measures users;
		uint32_t spare; /* its size without them */
	} tables[] = {
		{"stack_tallies", MEASURE_STACKS | MEASURE_INSIDE, 1},
		{"sent_stacks", MEASURE_STACKS | MEASURE_INSIDE | MEASURE_EXPLAIN, 1},
		{"chunks", MEASURE_STACKS | MEASURE_LATENCY | MEASURE_INSIDE, 1},
		{"mappings", MEASURE_STACKS | MEASURE_LATENCY | MEASURE_INSIDE, 1},
		{"records", MEASURE_STACKS | MEASURE_LATENCY | MEASURE_INSIDE, 256 << 10},
		{"group_tallies", MEASURE_GROUPS, 1},
		{"groups", MEASURE_GROUPS, 1},
		{"group_strings", MEASURE_GROUPS, 1},
		{"slowest", MEASURE_LATENCY, 1},
		{"wakings", MEASURE_EXPLAIN, 1},
		{"journals", MEASURE_EXPLAIN, 1},
		{"journal_entries", MEASURE_EXPLAIN, 1},
		{"journal_strings", MEASURE_CALLS, 1},
		/* A condition on the return keeps calls open too. */
		{"calls", MEASURE_LATENCY | MEASURE_EVENTS | MEASURE_INSIDE, CALLS_MAX / 8},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		struct bpf_map *map = bpf_object__find_map_by_name(object, tables[i].name);
		bool is_used = !planned || GPOINTER_TO_UINT(planned) & tables[i].users;

		if (!is_used)
			bpf_map__set_max_entries(map, MIN(tables[i].spare, bpf_map__max_entries(map)));
	}
}

void programs_dispatch(const Programs *programs, const void *record, size_t size)
{
	uint32_t type = *(const uint32_t *)record;

	if (type < RECORD_TYPES && programs->handlers[type].handle)
		programs->handlers[type].handle(programs->handlers[type].data, record, size);
}

static void dispatch(void *programs, const void *record, size_t size)
{
	programs_dispatch(programs, record, size);
}

static bool share_memory(Programs *programs)
{
	struct stat namespace;

	programs->settings = map_memory(programs_map(programs, "settings"), sizeof(struct settings));
	programs->sites = map_memory(programs_map(programs, "sites"), sizeof(struct site_rows));
	programs->call_slots =
		map_memory(programs_map(programs, "call_slots"), sizeof(struct call_slot) * CALL_SLOTS);
	if (!programs->settings || !programs->sites || !programs->call_slots)
		return false;
	programs->settings->self_pid = getpid();
	programs->settings->page_bytes = getpagesize();
	if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != INITIAL_PID_NAMESPACE)
		programs->settings->pid_namespace = namespace.st_ino;
	return true;
}

static bool start(Programs *programs, GMainContext *context, Measures planned, GError **error)
{
	struct bpf_program *program;

	programs->lifecycle =
		programs_load(programs, lifecycle_bpf__elf_bytes, size_tables, GUINT_TO_POINTER(planned), error);
	if (!programs->lifecycle)
		return false;
	if (share_memory(programs))
		programs->records = ring_new(programs_map(programs, "records").fd, dispatch, programs);
	if (!programs->records)
		return programs_explain_failure(errno, error);
	ring_watch(programs->records, context);
	bpf_object__for_each_program(program, programs->lifecycle)
	{
		struct bpf_link *link = bpf_program__attach(program);

		if (!link)
			return programs_explain_failure(errno, error);
		g_ptr_array_add(programs->lifecycle_links, link);
	}
	return true;
}

static void close_map(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

static void close_link(void *link)
{
	bpf_link__destroy(link);
}

static Programs *programs_new_empty(void)
{
	Programs *programs = g_new0(Programs, 1);

	libbpf_set_print(log_libbpf);
	programs->code = g_array_new(FALSE, FALSE, sizeof(CodeSpan));
	programs->maps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_map);
	programs->lifecycle_links = g_ptr_array_new_with_free_func(close_link);
	return programs;
}

Programs *programs_new(GMainContext *context, Measures planned, GError **error)
{
	Programs *programs = programs_new_empty();

	if (!start(programs, context, planned, error))
		g_clear_pointer(&programs, programs_free);
	return programs;
}

Programs *programs_new_replayed(Replayer replayer)
{
	Programs *programs = programs_new_empty();

	programs->replayer = replayer;
	share_memory(programs);
	return programs;
}

bool programs_are_replayed(const Programs *programs)
{
	return programs && programs->replayer.self;
}

bool programs_are_full(const Programs *programs, GError **error)
{
	return !programs_are_replayed(programs) ||
	       refuse(error, ERROR_UNSUPPORTED,
	              "the basic tier lacks this: it takes Linux 6.1 or later with BTF");
}

bool programs_capture(const Programs *programs, enum capture_kind kind, uint64_t cookie, int event)
{
	return programs->replayer.attach(programs->replayer.self, kind, cookie, event);
}

void programs_replay(const Programs *programs, ReplayStep step)
{
	if (programs_are_replayed(programs))
		programs->replayer.advance(programs->replayer.self, step);
}

void programs_free(Programs *programs)
{
	if (!programs)
		return;
	g_ptr_array_unref(programs->lifecycle_links);
	ring_free(programs->records);
	g_array_unref(programs->code);
	map_release_memory(programs_map(programs, "settings"), programs->settings, sizeof(struct settings));
	map_release_memory(programs_map(programs, "sites"), programs->sites, sizeof(struct site_rows));
	map_release_memory(programs_map(programs, "call_slots"), programs->call_slots,
	                   sizeof(struct call_slot) * CALL_SLOTS);
	if (programs_are_replayed(programs))
		programs->replayer.release(programs->replayer.self);
	bpf_object__close(programs->lifecycle);
	g_hash_table_unref(programs->maps);
	g_free(programs);
}

volatile struct settings *programs_settings(const Programs *programs)
{
	return programs->settings;
}

volatile struct site_rows *programs_sites(const Programs *programs)
{
	return programs->sites;
}

volatile struct call_slot *programs_call_slots(const Programs *programs)
{
	return programs->call_slots;
}

void programs_on_record(Programs *programs, enum record_type type, RecordHandler *handler, void *data)
{
	programs->handlers[type].handle = handler;
	programs->handlers[type].data = data;
}

void programs_drain(Programs *programs)
{
	if (programs->records)
		ring_drain(programs->records);
	programs_replay(programs, REPLAY_AND_HAND_OVER);
}
