#include "engine/target/scope.h"

#include <sys/stat.h>
#include <unistd.h>

#include "engine/system/arrays.h"
#include "symbols/cgroups/hierarchy.h"
#include "symbols/error.h"
#include "symbols/kernel/elsewhere.h"
#include "symbols/match/match.h"
#include "symbols/module/libraries.h"
#include "symbols/spelling.h"

Scope *scope_new(Images *images, KernelSearch *search_kernel, void *data)
{
	Scope *scope = g_new0(Scope, 1);

	scope->search_kernel = search_kernel;
	scope->search_data = data;
	scope->images = images;
	scope->members = g_ptr_array_new();
	return scope;
}

void scope_free(Scope *scope)
{
	if (!scope)
		return;
	g_ptr_array_unref(scope->members);
	g_free(scope->library_path);
	g_free(scope);
}

bool scope_add(Scope *scope, Image *image)
{
	/* The vDSO is no file, so nothing in it can be probed. */
	if (!image || module_facts(image->module)->fd < 0 || g_ptr_array_find(scope->members, image, NULL))
		return false;
	g_ptr_array_add(scope->members, image);
	return true;
}

/* Replaces one that has been rebuilt. */
static void set_executable(Scope *scope, Image *image)
{
	g_ptr_array_remove(scope->members, scope->executable);
	g_ptr_array_remove(scope->members, image);
	g_ptr_array_insert(scope->members, 0, image);
	scope->executable = image;
}

bool scope_add_binary(Scope *scope, const char *path, GError **error)
{
	Image *image = images_open(scope->images, path, error);

	if (!image)
		return false;
	set_executable(scope, image);
	scope->library_path = scope->library_path ?: g_strdup(g_getenv("LD_LIBRARY_PATH"));

	g_auto(GStrv) libraries = libraries_needed_by(image->module);

	for (size_t i = 0; libraries && libraries[i]; i++)
		scope_add(scope, images_open(scope->images, libraries[i], NULL));
	return true;
}

static bool is_file(const Image *image, const struct stat *wanted)
{
	struct stat file;

	return fstat(module_facts(image->module)->fd, &file) == 0 && wanted->st_ino == file.st_ino &&
	       wanted->st_size == file.st_size;
}

/* Libraries are mapped downwards, so from the top is the order in which the loader searches them. */
bool scope_add_process(Scope *scope, uint32_t pid, GError **error)
{
	g_autoptr(GArray) mappings = procfs_read_mappings(pid, error);
	struct stat running = {0};
	g_autofree char *link = g_strdup_printf("/proc/%u/exe", procfs_live_thread(pid));

	if (!mappings)
		return false;
	stat(link, &running);
	scope->library_path = scope->library_path ?: procfs_read_variable(pid, "LD_LIBRARY_PATH");
	for (guint i = mappings->len; i-- > 0;) {
		const MappedCode *mapping = &g_array_index(mappings, MappedCode, i);
		/* An executable that has moved its code to other memory still maps its data. */
		bool has_code = mapping->executable || (mapping->inode && mapping->inode == running.st_ino);
		Image *image = has_code ? images_open_mapped(scope->images, pid, mapping) : NULL;

		scope_add(scope, image);
		if (image && !scope->executable && is_file(image, &running))
			set_executable(scope, image);
	}
	return true;
}

void scope_add_cgroup(Scope *scope, const char *path)
{
	g_autoptr(GArray) pids = cgroup_list_processes(path);
	ProcessFacts busiest = {0};

	ARRAY_FOREACH (const uint32_t, pid, pids) {
		ProcessFacts facts;

		if (!procfs_read_stat(*pid, &facts))
			continue;
		process_facts_clear(&facts);
		if (!facts.kernel_thread && facts.pid != (uint32_t)getpid() &&
		    (!busiest.pid || facts.cpu_ticks > busiest.cpu_ticks))
			busiest = facts;
	}
	if (busiest.pid)
		scope_add_process(scope, busiest.pid, NULL);
	ARRAY_FOREACH (const uint32_t, pid, pids)
		if (*pid != busiest.pid && *pid != (uint32_t)getpid())
			scope_add_process(scope, *pid, NULL);
}

bool scope_prefetch(const Scope *scope, ImagePart part)
{
	bool has_all = true;

	for (guint i = 0; i < scope->members->len; i++)
		has_all &= images_prefetch(scope->images, scope->members->pdata[i], part);
	return has_all;
}

bool scope_prepare_stacks(Scope *scope)
{
	Image *vdso = images_open_mapped(scope->images, 0, &(MappedCode){.path = "[vdso]"});
	bool has_vdso = !vdso || images_prefetch(scope->images, vdso, PART_ROWS);

	scope->wants_stacks = true;
	return scope_prefetch(scope, PART_ROWS) && has_vdso;
}

static void match_clear(void *data)
{
	point_list_unref(((Match *)data)->points);
}

GArray *matches_new(void)
{
	GArray *matches = g_array_new(FALSE, FALSE, sizeof(Match));

	g_array_set_clear_func(matches, match_clear);
	return matches;
}

Search scope_search_image(Scope *scope, const Spec *spec, Image *image, GArray *matches, GError **error)
{
	if (!images_require(scope->images, image, PART_DETAILS))
		return SEARCH_WAITING;

	g_autoptr(PointList) points = match_points(spec, image->points, image->module, error);

	if (!points)
		return SEARCH_FAILED;
	if (points->count > 0) {
		Match match = {.image = image, .points = g_steal_pointer(&points)};

		g_array_append_val(matches, match);
	}
	return SEARCH_FOUND;
}

static Search search_all(Scope *scope, const Spec *spec, const GPtrArray *images, GArray *matches,
                         GError **error)
{
	Search result = SEARCH_FOUND;

	for (guint i = 0; i < images->len; i++)
		if (!images_require(scope->images, images->pdata[i], PART_DETAILS))
			result = SEARCH_WAITING;
	for (guint i = 0; i < images->len && result == SEARCH_FOUND; i++)
		result = scope_search_image(scope, spec, images->pdata[i], matches, error);
	return result;
}

static Search explain_miss(const Spec *spec, const GPtrArray *images, GError **error)
{
	g_autoptr(GPtrArray) lists = g_ptr_array_new();

	for (guint i = 0; i < images->len; i++) {
		const Image *image = images->pdata[i];

		if (image->points)
			g_ptr_array_add(lists, image->points);
	}

	g_autofree char *sentence = match_explain_miss(spec, lists);

	g_set_error_literal(error, PROBETOP_ERROR, ERROR_NOT_FOUND, sentence);
	return SEARCH_FAILED;
}

const char *scope_nearest_module(const Scope *scope, const char *typed)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (guint i = 0; i < scope->members->len; i++) {
		const char *name = module_facts(((const Image *)scope->members->pdata[i])->module)->name;
		g_autofree char *stem = g_strndup(name, strcspn(name, "."));

		g_ptr_array_add(names, (void *)g_intern_string(stem));
	}
	return spelling_nearest(typed, names);
}

static Search explain_missing_module(const Scope *scope, const Spec *spec, const GError *cause,
                                     GError **error)
{
	bool is_name = !strchr(spec->module, '/');
	const char *near = is_name ? scope_nearest_module(scope, spec->module) : NULL;

	if (near)
		g_set_error(error, PROBETOP_ERROR, cause->code, "%s Did you mean %s?", cause->message, near);
	else if (is_name && spec->kind == POINT_FUNCTION)
		g_set_error(error, PROBETOP_ERROR, cause->code, "%s A tracepoint is written t:%s.", cause->message,
		            spec->point_text);
	else
		g_propagate_error(error, g_error_copy(cause));
	return SEARCH_NO_MODULE;
}

/* A library that the target has yet to load is probed beforehand, so it is sought where dlopen() would look.
 */
static char *locate_module(const Scope *scope, const char *name, GError **error)
{
	char *own = scope->executable && !strchr(name, '/')
	                ? libraries_locate_for(scope->executable->module, scope->library_path, name)
	                : NULL;

	return own ?: libraries_locate(name, error);
}

static Search search_module(Scope *scope, const Spec *spec, GArray *matches, GError **error)
{
	g_autoptr(GPtrArray) images = g_ptr_array_new();

	for (guint i = 0; i < scope->members->len; i++) {
		Image *image = scope->members->pdata[i];

		if (match_module(spec->module, module_facts(image->module)->path))
			g_ptr_array_add(images, image);
	}
	if (images->len == 0) {
		g_autoptr(GError) cause = NULL;
		g_autofree char *path = locate_module(scope, spec->module, &cause);

		if (!path)
			return explain_missing_module(scope, spec, cause, error);

		Image *image = images_open(scope->images, path, error);

		if (!image)
			return SEARCH_FAILED;
		scope_add(scope, image);
		g_ptr_array_add(images, image);
	}

	Search result = search_all(scope, spec, images, matches, error);

	return result == SEARCH_FOUND && matches->len == 0 ? explain_miss(spec, images, error) : result;
}

/* A name that libraries export means those functions, and not another library's private namesake. */
static GPtrArray *libraries_to_search(const Scope *scope, const Spec *spec)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GPtrArray) exporters = g_ptr_array_new();
	bool is_plain_name = spec->kind == POINT_FUNCTION && !spec->file;

	for (guint i = 0; i < scope->members->len; i++) {
		Image *image = scope->members->pdata[i];
		uint64_t address;
		bool indirect;

		if (image == scope->executable)
			continue;
		g_ptr_array_add(all, image);
		if (is_plain_name && module_find_function(image->module, spec->pattern, true, &address, &indirect))
			g_ptr_array_add(exporters, image);
	}
	return exporters->len > 0 ? g_steal_pointer(&exporters) : g_steal_pointer(&all);
}

bool spec_is_for_kernel(const Spec *spec)
{
	return spec->kind == POINT_KERNEL_FUNCTION || spec->kind == POINT_TRACEPOINT ||
	       spec->kind == POINT_SYSCALL;
}

static Search search_programs(Scope *scope, const Spec *spec, GArray *matches, GError **error)
{
	if (spec->module)
		return search_module(scope, spec, matches, error);
	if (!scope->executable) {
		g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND,
		            "'%s' names no file, and there is no target: give one, or write the spec as FILE:NAME",
		            spec->text);
		return SEARCH_FAILED;
	}

	Search result = scope_search_image(scope, spec, scope->executable, matches, error);

	if (result != SEARCH_FOUND || matches->len > 0)
		return result;

	g_autoptr(GPtrArray) libraries = libraries_to_search(scope, spec);

	result = search_all(scope, spec, libraries, matches, error);
	return result == SEARCH_FOUND && matches->len == 0 ? explain_miss(spec, scope->members, error) : result;
}

/* A module called `syscall`, and a function of Go's package of that name, come before the system call. */
static Search search_syscall(Scope *scope, const Spec *spec, GArray *matches, GError **error)
{
	g_autoptr(Spec) function = spec_as_function(spec);
	g_autoptr(GError) miss = NULL;
	Search result = search_programs(scope, function, matches, &miss);

	if (result == SEARCH_NO_MODULE || (result == SEARCH_FAILED && !function->module))
		return scope->search_kernel(scope->search_data, spec, matches, error);
	if (miss)
		g_propagate_error(error, g_steal_pointer(&miss));
	return result;
}

/* A plain name that no function has may be a marker's, as `query__start` is. */
static Search search_marker(Scope *scope, const Spec *spec, GArray *matches)
{
	if (spec->kind != POINT_FUNCTION || spec->at_return || spec->file || spec->ordinal ||
	    strpbrk(spec->pattern, "*?[:"))
		return SEARCH_FAILED;

	g_autofree char *pattern = g_strconcat("*:", spec->pattern, NULL);
	Spec marker = *spec;

	marker.kind = POINT_USDT;
	marker.pattern = pattern;
	return search_programs(scope, &marker, matches, NULL);
}

Search scope_search(Scope *scope, const Spec *spec, GArray *matches, GError **error)
{
	if (spec->kind == POINT_SYSCALL)
		return search_syscall(scope, spec, matches, error);
	if (spec_is_for_kernel(spec))
		return scope->search_kernel(scope->search_data, spec, matches, error);

	Search result = search_programs(scope, spec, matches, error);
	Search as_marker = result == SEARCH_FAILED ? search_marker(scope, spec, matches) : SEARCH_FAILED;

	if (as_marker == SEARCH_FOUND || as_marker == SEARCH_WAITING) {
		g_clear_error(error);
		return as_marker;
	}
	if (error && g_error_matches(*error, PROBETOP_ERROR, ERROR_NOT_FOUND))
		elsewhere_advise(spec, error);
	return result;
}

Image *scope_find_export(const Scope *scope, const char *symbol, uint64_t *address, bool *indirect)
{
	for (guint i = 0; i < scope->members->len; i++) {
		Image *image = scope->members->pdata[i];

		if (module_find_function(image->module, symbol, true, address, indirect))
			return image;
	}
	return NULL;
}

Neighbours scope_neighbours(const Scope *scope)
{
	Neighbours neighbours = {.executable = scope->executable ? scope->executable->module : NULL};

	for (guint i = 0; !neighbours.libc && i < scope->members->len; i++) {
		Module *module = ((const Image *)scope->members->pdata[i])->module;
		const char *name = module_facts(module)->name;

		if (g_str_has_prefix(name, "libc.so") || g_str_has_prefix(name, "libc-2."))
			neighbours.libc = module;
	}
	return neighbours;
}
