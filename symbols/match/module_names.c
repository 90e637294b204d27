#include "symbols/match/match.h"

#include "symbols/module/libraries.h"
#include "symbols/text.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define REMEMBERED_US (G_USEC_PER_SEC / 2)

static bool is_same_file(const char *left, const char *right)
{
	struct stat a, b;

	return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* The file may be gone, or exist only in a container; then its path is all there is to compare. */
static bool is_same_path(const char *wanted, const char *path)
{
	g_autofree char *full = g_canonicalize_filename(wanted, NULL);
	g_autofree char *other = g_canonicalize_filename(path, NULL);

	return strcmp(full, other) == 0 || is_same_file(wanted, path) ||
	       fnmatch(full, other, FNM_PATHNAME | FNM_NOESCAPE) == 0;
}

/* A spec saved for libstdc++.so.6.0.30 still means that library after an update to libstdc++.so.6.0.32. */
static bool is_other_release(const char *wanted, const char *name)
{
	const char *version = strstr(wanted, ".so.");
	const char *minor = version ? strchr(version + strlen(".so."), '.') : NULL;

	return minor && strncmp(wanted, name, (size_t)(minor + 1 - wanted)) == 0;
}

/*
 * A name may be a link to a file of another name: Debian's redis-server is redis-check-rdb. Looking it up
 * reads the loader's cache, and a thousand specs in a row ask about the same name, so the answer is kept
 * briefly.
 */
static bool is_link_to(const char *wanted, const char *path)
{
	static _Thread_local struct {
		char name[NAME_MAX + 1];
		char path[PATH_MAX];
		int64_t until;
	} last;

	if (strcmp(last.name, wanted) != 0 || g_get_monotonic_time() > last.until) {
		g_autofree char *found = libraries_locate(wanted, NULL);

		g_strlcpy(last.name, wanted, sizeof last.name);
		g_strlcpy(last.path, found ? found : "", sizeof last.path);
		last.until = g_get_monotonic_time() + REMEMBERED_US;
	}
	return strcmp(last.path, path) == 0;
}

bool match_module(const char *wanted, const char *path)
{
	if (strchr(wanted, '/'))
		return is_same_path(wanted, path);
	const char *slash = strrchr(path, '/');
	g_autofree char *name = text_escape(slash ? slash + 1 : path);

	return libraries_name_means(wanted, name) || is_other_release(wanted, name) ||
	       (strpbrk(wanted, "*?") && fnmatch(wanted, name, FNM_NOESCAPE) == 0) || is_link_to(wanted, path);
}
