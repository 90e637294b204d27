#include "engine/system/procfs_maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static void mapped_code_clear(void *code)
{
	g_free(((MappedCode *)code)->path);
}

/* Reads `START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH`. */
static bool parse_mapping(char *line, bool only_code, MappedCode *code)
{
	code->start = g_ascii_strtoull(line, &line, 16);
	code->end = *line ? g_ascii_strtoull(line + 1, &line, 16) : 0;
	if (strlen(line) < strlen(" r-xp 0 0:0 0") || (only_code && line[3] != 'x'))
		return false;
	code->writable = line[2] == 'w';
	code->executable = line[3] == 'x';
	code->shared = line[4] == 's';
	code->offset = g_ascii_strtoull(line + strlen(" r-xp"), &line, 16);

	unsigned major = (unsigned)g_ascii_strtoull(line, &line, 16);
	unsigned minor = (unsigned)g_ascii_strtoull(line + 1, &line, 16);

	code->device = makedev(major, minor);
	code->inode = g_ascii_strtoull(line, &line, 10);

	GString *path = g_string_new(line + strspn(line, " "));

	g_string_replace(path, "\\012", "\n", 0);
	code->path = g_string_free(path, FALSE);
	procfs_drop_deleted_mark(code->path);
	return true;
}

static GArray *read_mappings(uint32_t pid, bool only_code, GError **error)
{
	g_autofree char *text = procfs_read(procfs_live_thread(pid), "maps", NULL);

	if (!text) {
		procfs_explain(pid, errno, error);
		return NULL;
	}

	GArray *mappings = g_array_new(FALSE, FALSE, sizeof(MappedCode));
	MappedCode code;

	g_array_set_clear_func(mappings, mapped_code_clear);
	for (char *rest = text; rest;)
		if (parse_mapping(strsep(&rest, "\n"), only_code, &code))
			g_array_append_val(mappings, code);
	return mappings;
}

GArray *procfs_read_mappings(uint32_t pid, GError **error)
{
	return read_mappings(pid, false, error);
}

GArray *procfs_read_code_mappings(uint32_t pid, GError **error)
{
	return read_mappings(pid, true, error);
}

/*
 * Devices are not compared: on overlayfs and btrfs, stat() gives another than the mapping does. The file is
 * looked at before it is opened, since its owner may have put a FIFO or a device in its place.
 */
static int open_if_mapped(const char *path, const MappedCode *code, bool inode_may_differ)
{
	int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	int fd = -1;

	if (handle < 0) {
		procfs_note_failure();
		return -1;
	}
	if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode) &&
	    (status.st_ino == code->inode || inode_may_differ)) {
		g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", handle);

		fd = open(same, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			procfs_note_failure();
	}
	close(handle);
	return fd;
}

/* Whether the range still maps the file that it did, rather than one loaded there since. */
static bool is_still_mapped(uint32_t pid, const MappedCode *code)
{
	g_autoptr(GArray) mappings = procfs_read_code_mappings(pid, NULL);

	for (guint i = 0; mappings && i < mappings->len; i++) {
		const MappedCode *now = &g_array_index(mappings, MappedCode, i);

		if (now->start == code->start)
			return now->inode == code->inode && now->device == code->device;
	}
	return false;
}

int procfs_open_mapped_file(uint32_t pid, const MappedCode *code)
{
	uint32_t thread = procfs_live_thread(pid);
	g_autofree char *mapped =
		g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, thread, code->start, code->end);
	g_autofree char *executable = g_strdup_printf("/proc/%u/exe", thread);
	g_autofree char *in_its_root = g_strdup_printf("/proc/%u/root%s", thread, code->path);
	const char *const ways[] = {mapped, in_its_root, code->path, executable};

	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		int fd = open_if_mapped(ways[i], code, false);

		if (fd >= 0)
			return fd;
	}
	/* Some stacked file systems number a file differently in its mappings. */
	return code->inode && is_still_mapped(pid, code) ? open_if_mapped(mapped, code, true) : -1;
}
