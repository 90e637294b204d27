#include "engine/stacks/generated_code.h"

#include "engine/stacks/jit_names.h"
#include "engine/system/arrays.h"
#include "engine/system/hash.h"
#include "engine/system/runtime.h"

#define GENERATED_MODULE "[generated]"
#define PLACEHOLDERS_MAX 262144
/* A map is out of date once it lacks more than one in so many of the addresses that have been seen. */
#define OUT_OF_DATE_ONE_IN 20
#define ADVICE_MAX 4

typedef struct {
	uint32_t pid;
	Runtime runtime;
	uint64_t addresses;
	uint64_t unnamed; /* of those, since its map last changed */
	uint64_t map_changes;
} Process;

typedef struct {
	Process *process;
	uint64_t address;
	const Frame *placeholder;
	uint64_t first_seen; /* these two are readings of the maps */
	uint64_t waits_since;
} Address;

struct GeneratedCode {
	Store *store;
	JitNames *names;
	const Frame *unnamed;
	GHashTable *processes; /* by pid */
	GHashTable *addresses; /* a set */
	GHashTable *by_placeholder;
	GHashTable *waiting; /* the same, for the placeholders that recorders hold */
	bool is_revision_due;
};

static guint address_hash(const void *key)
{
	const Address *address = key;

	return (guint)hash_mix(address->process->pid, address->address);
}

static gboolean address_equal(const void *left, const void *right)
{
	const Address *a = left;
	const Address *b = right;

	return a->process == b->process && a->address == b->address;
}

GeneratedCode *generated_code_new(Store *store)
{
	GeneratedCode *code = g_new(GeneratedCode, 1);

	*code = (GeneratedCode){
		.store = store,
		.names = jit_names_new(),
		.unnamed = store_frame(store, &(Frame){.function = UNNAMED_CODE_FRAME, .module = GENERATED_MODULE}),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.addresses = g_hash_table_new_full(address_hash, address_equal, g_free, NULL),
		.by_placeholder = g_hash_table_new(NULL, NULL),
		.waiting = g_hash_table_new(NULL, NULL),
	};
	return code;
}

void generated_code_free(GeneratedCode *code)
{
	if (!code)
		return;
	g_hash_table_unref(code->waiting);
	g_hash_table_unref(code->by_placeholder);
	g_hash_table_unref(code->addresses);
	g_hash_table_unref(code->processes);
	jit_names_free(code->names);
	g_free(code);
}

static Process *process_of(GeneratedCode *code, uint32_t pid)
{
	Process *process = g_hash_table_lookup(code->processes, GUINT_TO_POINTER(pid));

	if (!process) {
		process = g_memdup2(&(Process){.pid = pid}, sizeof(Process));
		g_hash_table_insert(code->processes, GUINT_TO_POINTER(pid), process);
	}
	return process;
}

void generated_code_expect(GeneratedCode *code, uint32_t pid)
{
	if (jit_names_notice(code->names, pid))
		*process_of(code, pid) = (Process){.pid = pid, .runtime = runtime_identify(pid)};
}

static const Frame *frame_named(const GeneratedCode *code, const char *name)
{
	return name ? store_frame(code->store, &(Frame){.function = name, .module = GENERATED_MODULE})
	            : code->unnamed;
}

/* It lasts as long as the store does, but is not interned, so paths that differ only in it stay apart. */
static const Frame *placeholder_new(const GeneratedCode *code)
{
	static const char room[sizeof(Frame) + G_ALIGNOF(Frame)];
	char *bytes = (char *)store_bytes(code->store, room, sizeof room);

	return memcpy(bytes + -(uintptr_t)bytes % G_ALIGNOF(Frame), code->unnamed, sizeof(Frame));
}

const Frame *generated_code_frame(GeneratedCode *code, uint32_t pid, uint64_t address)
{
	Address key = {process_of(code, pid), address, .first_seen = jit_names_reading(code->names)};
	Address *known = g_hash_table_lookup(code->addresses, &key);

	if (known)
		return known->placeholder;
	if (g_hash_table_size(code->addresses) >= PLACEHOLDERS_MAX)
		return frame_named(code, jit_names_find(code->names, pid, address, key.first_seen).name);
	key.placeholder = placeholder_new(code);
	key.process->addresses++;
	known = g_memdup2(&key, sizeof key);
	g_hash_table_add(code->addresses, known);
	g_hash_table_insert(code->by_placeholder, (void *)known->placeholder, known);
	return known->placeholder;
}

const char *generated_code_doubt(GeneratedCode *code, uint32_t pid)
{
	Runtime runtime = process_of(code, pid)->runtime;

	return runtime.kind == RUNTIME_JAVA && !runtime.keeps_frame_pointers
	           ? "callers may be missing: Java runs without -XX:+PreserveFramePointer"
	           : NULL;
}

static void forget_unnamed_if_map_is_new(G_GNUC_UNUSED void *pid, void *value, void *code)
{
	Process *process = value;
	uint64_t changes = generated_code_map_changes(code, process->pid);

	if (changes != process->map_changes)
		process->unnamed = 0;
	process->map_changes = changes;
}

void generated_code_read_maps(GeneratedCode *code)
{
	code->is_revision_due |= jit_names_read(code->names);
	g_hash_table_foreach(code->processes, forget_unnamed_if_map_is_new, code);
}

static CodeName find_name(const GeneratedCode *code, const Address *address, uint64_t since)
{
	return jit_names_find(code->names, address->process->pid, address->address, since);
}

static const Frame *look_up_frame(const Frame *frame, G_GNUC_UNUSED const Path *path, void *successors)
{
	return g_hash_table_lookup(successors, frame) ?: frame;
}

void generated_code_revise(GeneratedCode *code, Recorder *const *recorders, bool to_the_end)
{
	if (!code->is_revision_due && !to_the_end)
		return;

	g_autoptr(GHashTable) successors = g_hash_table_new(NULL, NULL);
	g_auto(Renaming) renaming = {code->store, look_up_frame, .data = successors};
	GHashTableIter each;
	void *placeholder, *value;

	code->is_revision_due = false;
	g_hash_table_iter_init(&each, code->waiting);
	while (g_hash_table_iter_next(&each, &placeholder, &value)) {
		CodeName found = find_name(code, value, ((const Address *)value)->waits_since);

		if (found.is_final || to_the_end) {
			g_hash_table_insert(successors, placeholder, (void *)frame_named(code, found.name));
			g_hash_table_iter_remove(&each);
		}
	}
	for (; *recorders && g_hash_table_size(successors) > 0; recorders++)
		recorder_rename(*recorders, &renaming);
}

typedef struct {
	GeneratedCode *code;
	GHashTable *held;
	bool is_of_gauges; /* whose stacks may have been taken in any interval */
} Naming;

static const Frame *name_frame(const Frame *frame, const Path *path, void *data)
{
	const Naming *naming = data;
	GeneratedCode *code = naming->code;
	Address *address =
		frame->function == code->unnamed->function ? g_hash_table_lookup(code->by_placeholder, frame) : NULL;

	if (!address)
		return frame;

	uint64_t since = naming->is_of_gauges ? address->first_seen : jit_names_reading(code->names) - 1;
	CodeName found = find_name(code, address, since);

	if (found.is_final && !g_hash_table_contains(naming->held, path))
		return frame_named(code, found.name);
	code->is_revision_due |= found.is_final;
	if (g_hash_table_insert(code->waiting, (void *)frame, address)) {
		address->waits_since = since;
		address->process->unnamed += !found.name;
	}
	address->waits_since = MIN(address->waits_since, since);
	return frame;
}

void generated_code_name(GeneratedCode *code, Draft *draft, GHashTable *held)
{
	if (g_hash_table_size(code->addresses) == 0)
		return;

	g_auto(Renaming) of_flows = {code->store, name_frame, .data = &(Naming){code, held, false}};
	g_auto(Renaming) of_gauges = {code->store, name_frame, .data = &(Naming){code, held, true}};

	renaming_apply_to_rows(&of_flows, draft->flows);
	renaming_apply_to_calls(&of_flows, draft->slowest);
	renaming_apply_to_rows(&of_gauges, draft->gauges);
}

static void advice_clear(void *advice)
{
	g_free(((Advice *)advice)->text);
}

static int compare_processes(const void *left, const void *right)
{
	const Process *a = left;
	const Process *b = right;

	return COMPARE(b->unnamed, a->unnamed) ?: COMPARE(b->addresses, a->addresses) ?: COMPARE(a->pid, b->pid);
}

static void advise(GArray *all, uint32_t java_pid, char *text)
{
	g_array_append_vals(all, &(Advice){text, java_pid}, 1);
}

static void advise_on(const Process *process, GArray *all)
{
	uint32_t pid = process->pid;
	bool has_map = process->map_changes > 0;

	if (process->runtime.kind == RUNTIME_NODE && process->unnamed && !has_map)
		advise(all, 0,
		       g_strdup_printf("Node (pid %u) names no JavaScript: start it with --perf-basic-prof", pid));
	if (process->runtime.kind != RUNTIME_JAVA || !process->addresses)
		return;
	if (has_map ? process->unnamed * OUT_OF_DATE_ONE_IN > process->addresses : process->unnamed > 0)
		advise(all, pid,
		       g_strdup_printf("Java (pid %u) has not named its %s: run jcmd %u Compiler.perfmap", pid,
		                       has_map ? "newest code" : "code", pid));
	if (!process->runtime.keeps_frame_pointers)
		advise(all, 0,
		       g_strdup_printf("Java (pid %u) hides callers: start it with -XX:+PreserveFramePointer", pid));
}

GArray *generated_code_advise(const GeneratedCode *code)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(Advice));
	g_autoptr(GList) processes = g_list_sort(g_hash_table_get_values(code->processes), compare_processes);

	g_array_set_clear_func(all, advice_clear);
	for (const GList *link = processes; link && all->len < ADVICE_MAX; link = link->next)
		advise_on(link->data, all);
	return all;
}

uint64_t generated_code_map_changes(const GeneratedCode *code, uint32_t pid)
{
	return jit_names_changes(code->names, pid);
}
