#include "tests/support/files.h"

#include "tests/support/scope.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define OPEN_FOLDERS 16

static char *scratch;

/* Where servers are: installed, or unpacked by .make/setup. */
__attribute__((constructor)) static void extend_search_path(void)
{
	g_autofree char *path = g_strconcat(g_getenv("PATH") ?: "/usr/bin",
	                                    ":/usr/sbin:" SOURCE_DIRECTORY "/build/servers/usr/sbin", NULL);
	g_setenv("PATH", path, true);
}

const char *probetop_path(void)
{
	return g_getenv("TESTED_PROBETOP") ?: BUILD_DIRECTORY "/probetop";
}

const char *fixture_path(const char *name)
{
	const char *path = textf(FIXTURE_DIRECTORY "/%s", name);
	if (g_file_test(textf("%s.absent", path), G_FILE_TEST_EXISTS)) {
		printf("the fixture %s is not built for this processor\n", name);
		skip();
	}
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		fail_test("%s is missing: run `make fixtures`", path);
	return path;
}

const char *source_path(const char *relative)
{
	return textf(SOURCE_DIRECTORY "/%s", relative);
}

const char *loaded_library(const char *name)
{
	const char *path = text_match(file_text("/proc/self/maps"), textf("(/\\S+/\\Q%s\\E)$", name));
	assert_non_null(path);
	return path;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *position G_GNUC_UNUSED)
{
	remove(path);
	return 0;
}

static void remove_folder(void *folder)
{
	nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	g_free(folder);
}

static void remove_scratch(G_GNUC_UNUSED void *folder)
{
	g_clear_pointer(&scratch, remove_folder);
}

const char *disk_path(const char *name)
{
	char *folder = keep(g_strdup("/var/tmp/probetop-test-XXXXXX"), remove_folder);

	assert_non_null(g_mkdtemp(folder));
	return textf("%s/%s", folder, name);
}

const char *scratch_path(const char *name)
{
	if (!scratch) {
		g_autoptr(GError) error = NULL;
		scratch = keep(g_dir_make_tmp("probetop-test-XXXXXX", &error), remove_scratch);
		assert_no_error(error);
		assert_int_equal(chmod(scratch, S_ISVTX | ACCESSPERMS), 0);
	}
	const char *path = keep(g_build_filename(scratch, name, NULL), g_free);
	assert_int_equal(g_mkdir_with_parents(keep(g_path_get_dirname(path), g_free), 0755), 0);
	return path;
}

static const char *write_scratch_file(const char *name, const char *bytes, size_t length, int mode)
{
	const char *path = scratch_path(name);
	g_autoptr(GError) error = NULL;
	remove(path);
	g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT, mode, &error);
	assert_no_error(error);
	return path;
}

const char *scratch_write(const char *name, const char *text)
{
	return write_scratch_file(name, text, strlen(text), 0644);
}

const char *private_copy_as(const char *path, const char *name)
{
	const char *found = strchr(path, '/') ? path : keep(g_find_program_in_path(path), g_free);
	if (!found)
		fail_test("%s is not installed", path);
	g_autoptr(GError) error = NULL;
	g_autofree char *bytes = NULL;
	size_t length = 0;
	g_file_get_contents(found, &bytes, &length, &error);
	assert_no_error(error);
	return write_scratch_file(name, bytes, length, 0755);
}

const char *private_copy(const char *path)
{
	return private_copy_as(path, keep(g_path_get_basename(path), g_free));
}

const char *file_text(const char *path)
{
	g_autoptr(GError) error = NULL;
	char *text = NULL;
	g_file_get_contents(path, &text, NULL, &error);
	assert_no_error(error);
	return keep(text, g_free);
}

int source_line(const char *relative, const char *part)
{
	const char *text = file_text(source_path(relative));
	const char *found = strstr(text, part);
	if (!found)
		fail_test("\"%s\" is not in %s", part, relative);
	int line = 1;
	for (; text < found; text++)
		line += *text == '\n';
	return line;
}
