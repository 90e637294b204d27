#include "engine/kernel/catalogue.h"

#include <malloc.h>
#include <stdatomic.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "engine/kernel/abilities.h"
#include "engine/kernel/btf.h"
#include "engine/system/worker.h"
#include "symbols/dwarf/source.h"
#include "symbols/error.h"
#include "symbols/kernel/functions.h"
#include "symbols/kernel/syscalls.h"
#include "symbols/kernel/tracefs.h"
#include "symbols/kernel/tracepoint.h"
#include "symbols/kernel/vmlinux.h"
#include "symbols/match/match.h"

#define MODULES_POLL_NS (250 * NS_PER_MS)

/* In the order in which they are read. Lines take seconds, so the functions are there without them first. */
typedef enum {
	READ_FUNCTIONS = 1 << 0,
	READ_TRACEPOINTS = 1 << 1,
	READ_LINES = 1 << 2,
} Reading;

struct KernelCatalogue {
	KernelCatalogueOptions options;
	Worker *worker;
	GSource *modules_timer;
	int tracefs;
	atomic_bool cancelled;
	Reading wanted;
	Reading fresh;    /* read since the modules last changed */
	Reading underway; /* one at most */
	uint64_t modules_stamp;
	uint32_t edition;
	GPtrArray *functions; /* PointList */
	PointList *tracepoints;
	PointList *syscalls;
};

typedef struct {
	KernelCatalogue *catalogue;
	Reading reading;
	uint64_t modules_stamp;
	int tracefs;
	KernelBtf *btf;
	Vmlinux *vmlinux;
	const char *obstacle;
	GPtrArray *functions;
	PointList *tracepoints;
	PointList *syscalls;
} Job;

KernelCatalogue *kernel_catalogue_new(KernelCatalogueOptions options)
{
	KernelCatalogue *catalogue = g_new0(KernelCatalogue, 1);

	catalogue->options = options;
	catalogue->tracefs = -1;
	return catalogue;
}

void kernel_catalogue_free(KernelCatalogue *catalogue)
{
	if (!catalogue)
		return;
	catalogue->cancelled = true;
	worker_free(catalogue->worker);
	loop_cancel(&catalogue->modules_timer);
	if (catalogue->tracefs >= 0)
		close(catalogue->tracefs);
	g_clear_pointer(&catalogue->functions, g_ptr_array_unref);
	point_list_unref(catalogue->tracepoints);
	point_list_unref(catalogue->syscalls);
	g_free(catalogue);
}

int kernel_catalogue_tracefs(KernelCatalogue *catalogue, GError **error)
{
	if (catalogue->tracefs < 0)
		catalogue->tracefs = tracefs_open(error);
	return catalogue->tracefs;
}

static void describe_function(void *data, Point *point)
{
	const Job *job = data;

	point->obstacle = job->obstacle;
	if (job->catalogue->cancelled)
		return;
	if (job->btf)
		kernel_btf_declare(job->btf, point);
	if (job->vmlinux && g_str_equal(point->module, KERNEL_MODULE)) {
		SourcePosition position =
			source_of_address(job->vmlinux->module, point->places->address - job->vmlinux->slide);

		point->file = position.file;
		point->line = position.line;
	}
}

static void read_functions(Job *job)
{
	const KernelCatalogueOptions *options = &job->catalogue->options;
	g_autoptr(Kallsyms) kallsyms = kallsyms_read(KALLSYMS_PATH);
	g_autoptr(Vmlinux) vmlinux =
		job->reading == READ_LINES ? vmlinux_open(kallsyms, options->debug_directories) : NULL;

	if (job->reading == READ_LINES && !vmlinux)
		return;

	g_autofree char *traceable =
		job->tracefs < 0 ? NULL : tracefs_read(job->tracefs, "available_filter_functions");
	g_autoptr(KernelBtf) btf = options->detailed ? kernel_btf_open() : NULL;

	job->btf = btf;
	job->vmlinux = vmlinux;
	job->obstacle = options->context ? abilities_function_obstacle() : NULL;
	job->functions =
		kernel_functions_list(kallsyms, traceable && *traceable ? traceable : NULL, describe_function, job);
}

static void run_job(void *data)
{
	Job *job = data;

	if (job->reading != READ_TRACEPOINTS)
		read_functions(job);
	else if (job->tracefs >= 0)
		job->tracepoints = tracepoints_list(job->tracefs, "*:*", true);
	if (job->reading == READ_TRACEPOINTS)
		job->syscalls = syscalls_list(job->tracefs, "*");
	malloc_trim(0);
}

static void read_more(KernelCatalogue *catalogue);

static void finish_job(void *data)
{
	g_autofree Job *job = data;
	KernelCatalogue *catalogue = job->catalogue;

	if (job->functions) {
		g_clear_pointer(&catalogue->functions, g_ptr_array_unref);
		catalogue->functions = job->functions;
	}
	if (job->tracepoints) {
		point_list_unref(catalogue->tracepoints);
		catalogue->tracepoints = job->tracepoints;
	}
	if (job->syscalls) {
		point_list_unref(catalogue->syscalls);
		catalogue->syscalls = job->syscalls;
	}
	catalogue->underway = 0;
	catalogue->fresh |= job->modules_stamp == catalogue->modules_stamp ? job->reading : 0;
	if (catalogue->cancelled)
		return;
	read_more(catalogue);
	if (catalogue->options.on_change)
		catalogue->options.on_change(catalogue->options.data);
}

static void read_more(KernelCatalogue *catalogue)
{
	Reading missing = catalogue->wanted & ~catalogue->fresh;

	if (!missing || catalogue->underway)
		return;
	catalogue->underway = missing & -missing;

	Job *job = g_new(Job, 1);

	*job = (Job){.catalogue = catalogue,
	             .reading = catalogue->underway,
	             .modules_stamp = catalogue->modules_stamp,
	             .tracefs = kernel_catalogue_tracefs(catalogue, NULL)};
	if (catalogue->worker) {
		worker_submit(catalogue->worker, run_job, finish_job, job);
	} else {
		run_job(job);
		finish_job(job);
	}
}

static void watch_modules(void *data)
{
	KernelCatalogue *catalogue = data;
	uint64_t stamp = kernel_modules_stamp();

	if (stamp == catalogue->modules_stamp)
		return;
	catalogue->modules_stamp = stamp;
	catalogue->fresh = 0;
	catalogue->edition++;
	read_more(catalogue);
}

static void want(KernelCatalogue *catalogue, Reading reading)
{
	GMainContext *context = catalogue->options.context;

	if (context && !catalogue->worker) {
		catalogue->worker = worker_new(context, 1);
		catalogue->modules_stamp = kernel_modules_stamp();
		catalogue->modules_timer = loop_every(context, MODULES_POLL_NS, watch_modules, catalogue);
	}
	catalogue->wanted |= reading | (reading & READ_FUNCTIONS && catalogue->options.detailed ? READ_LINES : 0);
	read_more(catalogue);
}

void kernel_catalogue_browse(KernelCatalogue *catalogue)
{
	want(catalogue, READ_FUNCTIONS | READ_TRACEPOINTS);
}

void kernel_catalogue_publish(const KernelCatalogue *catalogue, GPtrArray *lists)
{
	for (guint i = 0; catalogue->functions && i < catalogue->functions->len; i++)
		g_ptr_array_add(lists, point_list_ref(catalogue->functions->pdata[i]));
	if (catalogue->tracepoints)
		g_ptr_array_add(lists, point_list_ref(catalogue->tracepoints));
	if (catalogue->syscalls)
		g_ptr_array_add(lists, point_list_ref(catalogue->syscalls));
}

const char *kernel_catalogue_progress(const KernelCatalogue *catalogue)
{
	static const char *const doing[] = {
		[READ_FUNCTIONS] = "reading the kernel's functions",
		[READ_TRACEPOINTS] = "reading the kernel's tracepoints",
		[READ_LINES] = "looking for the kernel's source lines",
	};

	return doing[catalogue->underway];
}

uint32_t kernel_catalogue_edition(const KernelCatalogue *catalogue)
{
	return catalogue->edition;
}

static Search explain_miss(const Spec *spec, const GPtrArray *lists, GError **error)
{
	g_autofree char *sentence = match_explain_miss(spec, lists);

	g_set_error_literal(error, PROBETOP_ERROR, ERROR_NOT_FOUND, sentence);
	return SEARCH_FAILED;
}

/* Where the installed modules cannot be seen, as in a container, any name but a built-in's could be one. */
static bool could_be_module(const char *name)
{
	struct utsname system = {0};

	uname(&system);

	g_autofree char *path = g_build_filename("/lib/modules", system.release, "modules.dep", NULL);
	g_autofree char *file = g_strdelimit(g_strconcat("/", name, ".ko", NULL), "-", '_');
	g_autofree char *present = g_build_filename("/sys/module", name, NULL);
	g_autofree char *installed = NULL;

	if (access(present, F_OK) == 0 && !kernel_module_stamp(name))
		return false;
	return !g_file_get_contents(path, &installed, NULL, NULL) ||
	       strstr(g_strdelimit(installed, "-", '_'), file);
}

static bool knows_files(const GPtrArray *lists)
{
	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (size_t j = 0; j < list->count; j++)
			if (list->points[j].file)
				return true;
	}
	return false;
}

static Search explain_missing_function(const KernelCatalogue *catalogue, const Spec *spec, GError **error)
{
	Spec anything = {.module = spec->module, .pattern = "*"};
	g_autoptr(GPtrArray) lists = kernel_functions_match(catalogue->functions, &anything);

	if (spec->file && strpbrk(spec->pattern, "*?[") && !knows_files(lists)) {
		g_set_error(
			error, PROBETOP_ERROR, ERROR_NOT_FOUND,
			"Only a vmlinux with debug information says which functions a file has: install the kernel's "
			"debug package or give --debug-dir, or leave the file out.");
		return SEARCH_FAILED;
	}
	if (lists->len > 0 || !spec->module)
		return explain_miss(spec, lists, error);

	bool is_expected = !strpbrk(spec->module, "*?[") && could_be_module(spec->module);

	g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND,
	            is_expected ? "no kernel module named %s is loaded: load it with modprobe"
	                        : "there is no kernel module named %s: if it is built in, leave its name out",
	            spec->module);
	return is_expected ? SEARCH_NO_MODULE : SEARCH_FAILED;
}

static Search search_functions(KernelCatalogue *catalogue, const Spec *spec, GArray *matches, GError **error)
{
	want(catalogue, READ_FUNCTIONS | (spec->file ? READ_LINES : 0));
	if (!(catalogue->fresh & (spec->file ? READ_LINES : READ_FUNCTIONS)))
		return SEARCH_WAITING;

	g_autoptr(GPtrArray) found = kernel_functions_match(catalogue->functions, spec);

	for (guint i = 0; i < found->len; i++)
		g_array_append_vals(matches, &(Match){.points = point_list_ref(found->pdata[i])}, 1);
	return found->len > 0 ? SEARCH_FOUND : explain_missing_function(catalogue, spec, error);
}

static Search search_tracepoints(KernelCatalogue *catalogue, const Spec *spec, GArray *matches,
                                 GError **error)
{
	int tracefs = kernel_catalogue_tracefs(catalogue, error);

	if (tracefs < 0)
		return SEARCH_FAILED;
	want(catalogue, 0);

	g_autoptr(PointList) found = tracepoints_list(tracefs, spec->pattern, !catalogue->options.context);

	if (found->count > 0) {
		g_array_append_vals(matches, &(Match){.points = g_steal_pointer(&found)}, 1);
		return SEARCH_FOUND;
	}

	g_autoptr(PointList) all = tracepoints_list(tracefs, "*:*", false);
	g_autoptr(GPtrArray) lists = g_ptr_array_new();

	g_ptr_array_add(lists, all);
	return explain_miss(spec, lists, error);
}

static Search search_syscalls(KernelCatalogue *catalogue, const Spec *spec, GArray *matches, GError **error)
{
	int tracefs = catalogue->options.context ? -1 : kernel_catalogue_tracefs(catalogue, NULL);
	g_autoptr(PointList) found = syscalls_list(tracefs, spec->pattern);

	if (found->count > 0) {
		g_array_append_vals(matches, &(Match){.points = g_steal_pointer(&found)}, 1);
		return SEARCH_FOUND;
	}

	g_autoptr(PointList) all = syscalls_list(-1, "*");
	g_autoptr(GPtrArray) lists = g_ptr_array_new();

	g_ptr_array_add(lists, all);
	return explain_miss(spec, lists, error);
}

Search kernel_catalogue_search(void *catalogue, const Spec *spec, GArray *matches, GError **error)
{
	if (spec->kind == POINT_SYSCALL)
		return search_syscalls(catalogue, spec, matches, error);
	return (spec->kind == POINT_TRACEPOINT ? search_tracepoints : search_functions)(catalogue, spec, matches,
	                                                                                error);
}

const Point *kernel_catalogue_refind(const KernelCatalogue *catalogue, const Point *function)
{
	for (guint i = 0; i < catalogue->functions->len; i++) {
		const PointList *list = catalogue->functions->pdata[i];

		if (g_str_equal(list->module, function->module))
			return kernel_functions_find(list, function);
	}
	return NULL;
}

bool kernel_catalogue_is_only_one(const KernelCatalogue *catalogue, const Point *function)
{
	guint count = 0;

	for (guint i = 0; i < catalogue->functions->len; i++)
		count += kernel_functions_first_named(catalogue->functions->pdata[i], function->name) != NULL;
	return count == 1;
}
