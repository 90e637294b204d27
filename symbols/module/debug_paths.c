#include "symbols/module/debug_paths.h"

#include "symbols/module/module_parts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

typedef struct {
	char *root; /* the folder that is / for this path and for the links on it; NULL for our own */
	char *path;
} RootedPath;

struct DebugPaths {
	const Module *module;
	GArray *folders; /* RootedPath: the module's folder as it is called under each root, our own last */
	GArray *places;  /* RootedPath */
};

static void clear_rooted_path(void *data)
{
	g_free(((RootedPath *)data)->root);
	g_free(((RootedPath *)data)->path);
}

static GArray *rooted_paths_new(void)
{
	GArray *array = g_array_new(FALSE, FALSE, sizeof(RootedPath));

	g_array_set_clear_func(array, clear_rooted_path);
	return array;
}

/* Takes over the path. */
static void add(GArray *array, const char *root, char *path)
{
	RootedPath rooted;

	rooted.root = g_strdup(root);
	rooted.path = path;
	g_array_append_val(array, rooted);
}

static char *real_folder_of(const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	return g_path_get_dirname(real ? real : path);
}

static const char *without_root(const char *path, const char *root)
{
	bool is_below = root && g_str_has_prefix(path, root) && strchr("/", path[strlen(root)]);

	return is_below ? path + strlen(root) : path;
}

/* A folder above the module that has a debug directory of its own is a chroot, whether or not a process is in
 * it. */
static void add_enclosing_roots(GArray *folders, int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *path = g_file_read_link(link, NULL);
	g_autofree char *folder = g_path_get_dirname(path ?: "/");

	for (size_t length = path ? strlen(path) : 0; length-- > 1;) {
		if (path[length] != '/')
			continue;
		g_autofree char *root = g_strndup(path, length);
		g_autofree char *directory = g_strconcat(root, SYSTEM_DEBUG_DIRECTORY, NULL);

		if (g_file_test(directory, G_FILE_TEST_IS_DIR))
			add(folders, root, g_build_filename("/", folder + length, NULL));
	}
}

DebugPaths *debug_paths_new(const Module *module)
{
	DebugPaths *paths = g_new(DebugPaths, 1);
	char *folder = real_folder_of(module->facts.path);

	*paths = (DebugPaths){module, rooted_paths_new(), rooted_paths_new()};
	if (module->root) {
		/* /proc gives the files of a process in a chroot the names that they have outside it. */
		g_autofree char *chroot = g_file_read_link(module->root, NULL);

		add(paths->folders, module->root, g_build_filename("/", without_root(folder, chroot), NULL));
	}
	add_enclosing_roots(paths->folders, module->facts.fd);
	add(paths->folders, NULL, folder);
	return paths;
}

void debug_paths_free(DebugPaths *paths)
{
	g_array_unref(paths->folders);
	g_array_unref(paths->places);
	g_free(paths);
}

static void add_in_debug_directories(DebugPaths *paths, bool in_own_folder, const char *name)
{
	const RootedPath *first = &g_array_index(paths->folders, RootedPath, 0),
					 *end = first + paths->folders->len;

	for (char **directory = paths->module->debug_directories; directory && *directory; directory++) {
		for (const RootedPath *folder = in_own_folder ? first : end - 1; folder < end; folder++)
			add(paths->places, NULL,
			    g_build_filename(*directory, in_own_folder ? folder->path : "", name, NULL));
	}
	for (const RootedPath *folder = first; folder < end; folder++)
		add(paths->places, folder->root,
		    g_build_filename(SYSTEM_DEBUG_DIRECTORY, in_own_folder ? folder->path : "", name, NULL));
}

static void add_beside_module(DebugPaths *paths, const char *subfolder, const char *name)
{
	for (guint i = 0; i < paths->folders->len; i++) {
		const RootedPath *folder = &g_array_index(paths->folders, RootedPath, i);

		add(paths->places, folder->root, g_build_filename(folder->path, subfolder, name, NULL));
	}
}

void debug_paths_add_by_build_id(DebugPaths *paths, const uint8_t *build_id, size_t length)
{
	if (length < 2)
		return;
	g_autoptr(GString) name = g_string_new(".build-id/");

	for (size_t i = 0; i < length; i++)
		g_string_append_printf(name, i == 0 ? "%02x/" : "%02x", build_id[i]);
	add_in_debug_directories(paths, false, g_string_append(name, ".debug")->str);
}

void debug_paths_add_by_name(DebugPaths *paths, const char *name)
{
	add_beside_module(paths, "", name);
	add_beside_module(paths, ".debug", name);
	add_in_debug_directories(paths, true, name);
	add_in_debug_directories(paths, false, name);
}

void debug_paths_add_shared(DebugPaths *paths, const char *owner, const char *name)
{
	g_autofree char *folder = g_path_is_absolute(name) ? g_strdup("/") : real_folder_of(owner);
	g_autofree char *base = g_path_get_basename(name);

	for (guint i = 0; i < paths->folders->len; i++)
		add(paths->places, g_array_index(paths->folders, RootedPath, i).root,
		    g_build_filename(folder, name, NULL));
	debug_paths_add_by_name(paths, base);
	if (g_str_has_prefix(name, SYSTEM_DEBUG_DIRECTORY "/"))
		add_in_debug_directories(paths, false, name + strlen(SYSTEM_DEBUG_DIRECTORY));
}

void debug_paths_put_first(DebugPaths *paths, const char *path)
{
	g_array_prepend_vals(paths->places, &(RootedPath){.path = g_strdup(path)}, 1);
}

size_t debug_paths_count(const DebugPaths *paths)
{
	return paths->places->len;
}

static int open_in_root(const char *root, const char *path)
{
	struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
	int root_fd = open(root, O_PATH | O_CLOEXEC);

	if (root_fd < 0)
		return -1;
	int found = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);

	close(root_fd);
	if (found < 0)
		return -1;
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", found);
	int fd = elf_file_open_path(link, NULL);

	close(found);
	return fd;
}

int debug_paths_open(const DebugPaths *paths, size_t index, char **path)
{
	const RootedPath *place = &g_array_index(paths->places, RootedPath, index);

	*path = g_strconcat(place->root ?: "", place->path, NULL);
	return place->root ? open_in_root(place->root, place->path) : elf_file_open_path(place->path, NULL);
}
