#include "symbols/values/cgroups.h"

#include <fts.h>
#include <glib.h>
#include <mntent.h>
#include <sys/stat.h>

#define ROOT_ID 1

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
	FTS *tree = mount ? fts_open((char *[]){mount, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL) : NULL;
	char *path = NULL;
	if (!tree)
		return id == ROOT_ID ? g_strdup("/") : NULL;
	for (const FTSENT *entry; !path && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_D && entry->fts_statp->st_ino == id)
			path = g_build_filename("/", entry->fts_path + strlen(mount), NULL);
	fts_close(tree);
	return path;
}
