#include "tests/support/process.h"

#include "tests/support/files.h"
#include "tests/support/scope.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

char process_state(pid_t pid)
{
	g_autofree char *status = NULL;
	if (!g_file_get_contents(textf("/proc/%d/status", pid), &status, NULL, NULL))
		return 'X';
	return *text_match(status, "^State:\\s+(.)");
}

bool process_alive(pid_t pid)
{
	return !strchr("XZ", process_state(pid));
}

pid_t process_first_child(pid_t pid)
{
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
	g_autofree char *parent = g_strdup_printf("\nPPid:\t%d\n", pid);
	for (const char *name; (name = g_dir_read_name(processes));) {
		g_autofree char *path = g_build_filename("/proc", name, "status", NULL);
		g_autofree char *status = NULL;
		if (g_ascii_isdigit(*name) && g_file_get_contents(path, &status, NULL, NULL) &&
		    strstr(status, parent))
			return (pid_t)g_ascii_strtoll(name, NULL, 10);
	}
	return 0;
}

long process_status_number(pid_t pid, const char *key)
{
	const char *number = text_match(file_text(textf("/proc/%d/status", pid)), textf("^%s:\\s+(\\d+)", key));
	assert_non_null(number);
	return g_ascii_strtoll(number, NULL, 10);
}

static char *read_bytes(const char *path, uint64_t offset, size_t length)
{
	char *bytes = g_malloc0(length);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_true(pread(fd, bytes, length, (off_t)offset) > 0);
	close(fd);
	return bytes;
}

long process_patched_bytes(pid_t pid)
{
	const char *executable = textf("/proc/%d/exe", pid);
	const char *path = keep(g_file_read_link(executable, NULL), g_free);
	const char *mapping =
		text_match(file_text(textf("/proc/%d/maps", pid)), textf("^(\\S+ r-xp \\S+) .* \\Q%s\\E$", path));
	assert_non_null(mapping);
	char *rest;
	uint64_t start = g_ascii_strtoull(mapping, &rest, 16);
	size_t length = g_ascii_strtoull(rest + 1, NULL, 16) - start;
	g_autofree char *loaded = read_bytes(textf("/proc/%d/mem", pid), start, length);
	g_autofree char *stored =
		read_bytes(executable, g_ascii_strtoull(strrchr(mapping, ' '), NULL, 16), length);
	long different = 0;
	for (size_t i = 0; i < length; i++)
		different += loaded[i] != stored[i];
	return different;
}

bool process_holds_probe_link(pid_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fdinfo", pid);
	g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
	for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
		g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
		if (g_file_get_contents(path, &text, NULL, NULL) &&
		    (strstr(text, "link_type:\tperf") || strstr(text, "link_type:\tuprobe_multi")))
			return true;
	}
	return false;
}
