#include "engine/links/inspection.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/links/code_check.h"
#include "engine/links/shadow_stacks.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"
#include "symbols/hazards/code_copying.h"

/* A program that copies its code has done so by this age. findings.c tells the user the same figure. */
#define START_UP_NS (5 * NS_PER_SECOND)
/* A larger library is searched for copying code only if it is probed itself. */
#define SEARCHED_LIBRARY_BYTES (4 << 20)

/* What is known about one file in the process. */
typedef struct {
	LoadedFile loaded; /* all zero without memory */
	bool may_be_copied;
} FileView;

struct Inspection {
	const Scope *scope;
	LinkedProcess process;
	bool has_looked; /* the rest is read on first use */
	Memory *memory;  /* NULL for a process that is held or gone */
	bool has_shadow_stack;
	bool is_young;
	GHashTable *files; /* FileView, by Image */
	GHashTable *users; /* for every process: by Image, the Inspections of those that map it */
};

static void file_view_free(void *data)
{
	FileView *view = data;

	loaded_file_clear(&view->loaded);
	g_free(view);
}

Inspection *inspection_new(const Scope *scope, const LinkedProcess *process)
{
	Inspection *inspection = g_new(Inspection, 1);

	*inspection = (Inspection){
		.scope = scope,
		.process = *process,
		.files = g_hash_table_new_full(NULL, NULL, NULL, file_view_free),
		.users = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
	};
	return inspection;
}

void inspection_renew(Inspection *inspection)
{
	GHashTableIter iterator;
	void *users;

	g_hash_table_remove_all(inspection->files);
	g_clear_pointer(&inspection->memory, memory_close);
	inspection->has_looked = false;
	g_hash_table_iter_init(&iterator, inspection->users);
	while (g_hash_table_iter_next(&iterator, NULL, &users))
		for (guint i = 0; i < ((GPtrArray *)users)->len; i++)
			inspection_renew(((GPtrArray *)users)->pdata[i]);
}

void inspection_free(Inspection *inspection)
{
	if (!inspection)
		return;
	g_hash_table_unref(inspection->users);
	g_hash_table_unref(inspection->files);
	memory_close(inspection->memory);
	g_free(inspection);
}

static void look(Inspection *inspection)
{
	const LinkedProcess *process = &inspection->process;

	if (inspection->has_looked)
		return;
	inspection->has_looked = true;
	inspection->memory = process->is_held ? NULL : memory_open(process->anchor);
	inspection->has_shadow_stack =
		process->is_held ? shadow_stacks_are_requested() : shadow_stack_endangers(process->anchor);
	inspection->is_young = process->is_held || procfs_age_ns(process->pid) < START_UP_NS ||
	                       (process->executed_ns && loop_now_ns() - process->executed_ns < START_UP_NS);
}

bool inspection_is_blind(Inspection *inspection)
{
	if (inspection->process.pid == EVERY_PROCESS || inspection->process.is_held)
		return false;
	look(inspection);
	return !inspection->memory;
}

static LoadedFile find_file(const Inspection *inspection, Image *image)
{
	LoadedFile file = {0};

	if (inspection->memory)
		loaded_file_find(&file, inspection->scope->images, image, inspection->process.anchor,
		                 inspection->memory);
	return file;
}

static bool maps_file(const Inspection *inspection, Image *image)
{
	LoadedFile file = find_file(inspection, image);
	bool maps = file.mappings && file.mappings->len > 0;

	loaded_file_clear(&file);
	return maps;
}

/* A held command has probetop's arguments, which include its own. */
static bool was_started_with(uint32_t thread, const char *word)
{
	for (const char *const *entry = (const char *const[]){"cmdline", "environ", NULL}; *entry; entry++) {
		gsize length = 0;
		g_autofree char *text = procfs_read(thread, *entry, &length);

		if (text && memmem(text, length, word, strlen(word)))
			return true;
	}
	return false;
}

static bool is_worth_searching(const Image *image)
{
	const ModuleFacts *facts = module_facts(image->module);
	struct stat status;

	return facts->executable || (fstat(facts->fd, &status) == 0 && status.st_size <= SEARCHED_LIBRARY_BYTES);
}

static bool copies_code(const Inspection *inspection, Image *image)
{
	if (!code_copying_is_possible(image->module))
		return false;

	const char *option = code_copying_option(image->module);

	return !option || was_started_with(inspection->process.anchor, option);
}

/* A file of the process may copy any other. */
static bool may_be_copied(const Inspection *inspection, Image *image)
{
	const GPtrArray *members = inspection->scope->members;
	bool is_held = inspection->process.is_held;

	for (guint i = 0; i < members->len && inspection->is_young; i++) {
		Image *member = members->pdata[i];

		if ((member == image || is_worth_searching(member)) && (is_held || maps_file(inspection, member)) &&
		    copies_code(inspection, member))
			return true;
	}
	return false;
}

static const FileView *view_of(Inspection *inspection, Image *image)
{
	FileView *view = g_hash_table_lookup(inspection->files, image);

	if (!view) {
		look(inspection);
		view = g_memdup2(&(FileView){find_file(inspection, image), may_be_copied(inspection, image)},
		                 sizeof(*view));
		g_hash_table_insert(inspection->files, image, view);
	}
	return view;
}

/*
 * Another tracer's probe looks the same as a debugger's breakpoint, and can be shared. A breakpoint that is
 * no probe needs someone to take its signal, though Go's runtime takes every signal anyway.
 */
static bool takes_traps(const Inspection *inspection, const ProbedCode *code)
{
	uint32_t thread = inspection->process.anchor;

	return procfs_is_ptraced(thread) ||
	       (procfs_catches_signal(thread, SIGTRAP) && !module_facts(code->image->module)->go);
}

static Finding check_semaphore(const Inspection *inspection, const LoadedFile *file, const ProbedCode *code)
{
	uint64_t address = loaded_file_find_semaphore(file, code);
	uint16_t count;

	return address && memory_read(inspection->memory, address, &count, sizeof(count)) && count == 0
	           ? FINDING_SEMAPHORE_DOWN
	           : FINDING_BREAKPOINT;
}

static Finding check_memory(Inspection *inspection, const ProbedCode *code, bool may_be_ours)
{
	const LoadedFile *file = &view_of(inspection, code->image)->loaded;
	Finding finding = file->memory ? loaded_file_check_code(file, code, may_be_ours) : FINDING_NOT_LOADED;

	if (code->is_call && inspection->has_shadow_stack)
		return FINDING_SHADOW_STACK;
	if (finding == FINDING_BREAKPOINT && !may_be_ours && takes_traps(inspection, code))
		return FINDING_FOREIGN_BREAKPOINT;
	if (finding == FINDING_BREAKPOINT && code->semaphore)
		return check_semaphore(inspection, file, code);
	return finding;
}

static Finding judge_process(Inspection *inspection, const ProbedCode *code, bool may_be_ours)
{
	Finding finding = check_memory(inspection, code, may_be_ours);
	const FileView *view = view_of(inspection, code->image);

	if (finding > FINDING_NO_BREAKPOINT)
		return finding;
	/* A link that was there first would put its breakpoints in before the age of the program is known. */
	if (finding == FINDING_NOT_LOADED && !inspection->process.is_held &&
	    code_copying_is_possible(code->image->module))
		return FINDING_LOADING;
	if (view->may_be_copied)
		return FINDING_MAY_COPY;
	if (code->semaphore_needs_loader &&
	    !(view->loaded.memory && loaded_file_find_semaphore(&view->loaded, code)))
		return FINDING_LOADING;
	return finding;
}

static const GPtrArray *users_of(Inspection *everyone, Image *image)
{
	GPtrArray *users = g_hash_table_lookup(everyone->users, image);

	if (users)
		return users;
	users = g_ptr_array_new_with_free_func((GDestroyNotify)inspection_free);
	g_hash_table_insert(everyone->users, image, users);

	g_autoptr(GArray) pids = procfs_list_pids();

	ARRAY_FOREACH (const uint32_t, pid, pids) {
		g_autoptr(Inspection) one = inspection_new(everyone->scope, &(LinkedProcess){*pid, .anchor = *pid});

		one->memory = *pid == (uint32_t)getpid() ? NULL : memory_open(*pid);
		if (maps_file(one, image)) {
			inspection_renew(one);
			g_ptr_array_add(users, g_steal_pointer(&one));
		}
	}
	return users;
}

/* Such a link cannot wait for a process, or leave one out. */
static Verdict judge_every_process(Inspection *everyone, const ProbedCode *code, bool may_be_ours)
{
	Verdict worst = {FINDING_NOT_LOADED, EVERY_PROCESS};

	if (code_copying_is_possible(code->image->module))
		return (Verdict){FINDING_MAY_COPY_ANY_TIME, EVERY_PROCESS};
	if (code->semaphore_needs_loader)
		return (Verdict){FINDING_NEEDS_PROCESS, EVERY_PROCESS};

	const GPtrArray *users = users_of(everyone, code->image);

	for (guint i = 0; i < users->len; i++) {
		Inspection *one = users->pdata[i];
		Finding finding = check_memory(one, code, may_be_ours);

		if (finding > worst.finding)
			worst = (Verdict){finding, one->process.pid};
	}
	return worst;
}

Verdict inspection_judge(Inspection *inspection, const ProbedCode *code, bool may_be_ours)
{
	if (inspection->process.pid == EVERY_PROCESS)
		return judge_every_process(inspection, code, may_be_ours);
	return (Verdict){judge_process(inspection, code, may_be_ours), inspection->process.pid};
}
