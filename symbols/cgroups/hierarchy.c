#include "symbols/cgroups/hierarchy.h"

#include <fts.h>
#include <mntent.h>
#include <sys/stat.h>

#include "symbols/cgroups/names.h"
#include "symbols/error.h"
#include "symbols/text.h"

#define ROOT_ID 1
#define CHOICES_LISTED 4

typedef struct {
	char *path;
	uint64_t id;
} Cgroup;

static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[PATH_MAX], *folder = NULL;
	while (mounts && !folder && getmntent_r(mounts, &mount, line, sizeof line))
		folder = g_str_equal(mount.mnt_type, "cgroup2") ? g_strdup(mount.mnt_dir) : NULL;
	if (mounts)
		endmntent(mounts);
	return folder;
}

static void cgroup_clear(void *cgroup)
{
	g_free(((Cgroup *)cgroup)->path);
}

/* The Cgroups at a path and beneath it. Where nothing is mounted, the root is the only one that is known. */
static GArray *list_cgroups(const char *mount, const char *path)
{
	GArray *cgroups = g_array_new(FALSE, FALSE, sizeof(Cgroup));
	g_autofree char *top = mount ? g_build_filename(mount, path, NULL) : NULL;
	FTS *tree =
		top ? fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL)
			: NULL;
	struct stat status;
	g_array_set_clear_func(cgroups, cgroup_clear);
	if (!tree)
		return g_array_append_vals(cgroups, &(Cgroup){g_strdup("/"), ROOT_ID}, 1);
	for (const FTSENT *entry; (entry = fts_read(tree));)
		if (entry->fts_info == FTS_D && stat(entry->fts_path, &status) == 0)
			g_array_append_vals(
				cgroups,
				&(Cgroup){g_canonicalize_filename(entry->fts_path + strlen(mount), "/"), status.st_ino}, 1);
	fts_close(tree);
	return cgroups;
}

bool cgroup_find_id(const char *path, uint64_t *id)
{
	g_autofree char *mount = find_mount();
	g_autofree char *folder = mount ? g_build_filename(mount, path, NULL) : NULL;
	struct stat status;
	*id = ROOT_ID;
	if (!folder)
		return g_str_equal(path, "/");
	if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
		return false;
	*id = status.st_ino;
	return true;
}

char *cgroup_find_path(uint64_t id)
{
	g_autofree char *mount = find_mount();
	g_autoptr(GArray) cgroups = list_cgroups(mount, "/");
	for (guint i = 0; i < cgroups->len; i++)
		if (g_array_index(cgroups, Cgroup, i).id == id)
			return g_strdup(g_array_index(cgroups, Cgroup, i).path);
	return NULL;
}

GPtrArray *cgroup_list_names(void)
{
	g_autofree char *mount = find_mount();
	g_autoptr(GArray) cgroups = list_cgroups(mount, "/");
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < cgroups->len; i++) {
		g_autofree char *name = cgroup_name(g_array_index(cgroups, Cgroup, i).path);
		if (!strchr(name, '/'))
			g_ptr_array_add(names, text_escape(name));
	}
	return names;
}

static bool is_named(const char *path, const char *typed)
{
	g_autofree char *name = cgroup_name(path);
	g_autofree char *service = g_strconcat(typed, ".service", NULL);
	return g_str_equal(name, typed) || g_str_equal(name, service);
}

static GPtrArray *pick(const GArray *cgroups, bool (*matches)(const char *, const char *), const char *typed)
{
	GPtrArray *paths = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	for (guint i = 0; i < cgroups->len; i++)
		if (matches(g_array_index(cgroups, Cgroup, i).path, typed))
			g_ptr_array_add(paths, g_array_index(cgroups, Cgroup, i).path);
	return paths;
}

/* The path may be given with the place where the hierarchy is mounted. */
static char *resolve_path(const char *mount, const char *typed)
{
	size_t length = mount ? strlen(mount) : 0;
	bool has_mount = mount && g_str_has_prefix(typed, mount) && (typed[length] == '/' || !typed[length]);
	g_autofree char *path = g_canonicalize_filename(typed + (has_mount ? length : 0), "/");
	uint64_t id;
	return *typed && cgroup_find_id(path, &id) ? g_steal_pointer(&path) : NULL;
}

char *cgroup_resolve(const char *typed, GError **error)
{
	g_autofree char *mount = find_mount();
	g_autoptr(GArray) cgroups =
		*typed == '/' ? g_array_new(FALSE, FALSE, sizeof(Cgroup)) : list_cgroups(mount, "/");
	g_autoptr(GPtrArray) named = pick(cgroups, is_named, typed);
	g_autoptr(GPtrArray) answering = pick(cgroups, cgroup_answers_to, typed);
	GPtrArray *found = named->len > 0 ? named : answering;
	char *path = found->len == 1 ? g_strdup(found->pdata[0]) : found->len ? NULL : resolve_path(mount, typed);
	guint count = found->len;
	if (path)
		return path;
	g_ptr_array_set_size(found, (int)MIN(count, CHOICES_LISTED));
	g_autofree char *choices = g_strjoinv(", ", (char **)found->pdata);
	if (count > 1)
		g_set_error(error, PROBETOP_ERROR, ERROR_USAGE, "%u cgroups are called %s; give the path of one: %s.",
		            count, typed, choices);
	else if (!mount)
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		            "No cgroup hierarchy of version 2 is mounted here, so %s cannot be found.", typed);
	else
		g_set_error(
			error, PROBETOP_ERROR, ERROR_NOT_FOUND,
			"No cgroup is called %s. Give a path under %s, a running systemd unit, or a container's id "
			"(not its name).",
			typed, mount);
	return NULL;
}

GArray *cgroup_list_processes(const char *path)
{
	g_autofree char *mount = find_mount();
	g_autoptr(GArray) cgroups = list_cgroups(mount, path);
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (guint i = 0; mount && i < cgroups->len; i++) {
		g_autofree char *file =
			g_build_filename(mount, g_array_index(cgroups, Cgroup, i).path, "cgroup.procs", NULL);
		g_autofree char *text = NULL;
		g_auto(GStrv) lines = g_strsplit(g_file_get_contents(file, &text, NULL, NULL) ? text : "", "\n", -1);
		for (char **line = lines; *line; line++) {
			uint32_t pid = (uint32_t)g_ascii_strtoull(*line, NULL, 10);
			/* A process outside this pid namespace is listed as 0. */
			if (pid)
				g_array_append_val(pids, pid);
		}
	}
	return pids;
}
