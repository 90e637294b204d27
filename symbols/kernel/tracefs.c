#include "symbols/kernel/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mount.h>
#include <unistd.h>

#include "symbols/error.h"

static int open_mounted(const char *path)
{
	int root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (root < 0 || faccessat(root, "available_events", R_OK, AT_EACCESS) == 0)
		return root;
	close(root);
	return -1;
}

/* A mount that is attached nowhere, and goes with its last descriptor. */
static int mount_privately(void)
{
	int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0)
		return -1;

	int root = fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
	               ? fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)
	               : -1;
	int failure = errno;

	close(context);
	errno = failure;
	return root;
}

static const char *explain(int failure)
{
	if (failure == ENODEV)
		return "this kernel has no tracefs: use one with CONFIG_FTRACE and CONFIG_EVENT_TRACING";
	if (failure == ENOSYS && geteuid() == 0)
		return "tracefs is not mounted: run mount -t tracefs tracefs /sys/kernel/tracing";
	if (geteuid() != 0)
		return "only root may read the list of tracepoints: run probetop with sudo";
	return "tracefs is not mounted, and probetop may not mount it: give it CAP_SYS_ADMIN, or in a container "
		   "-v /sys/kernel/tracing:/sys/kernel/tracing:ro";
}

int tracefs_open(GError **error)
{
	int root = open_mounted("/sys/kernel/tracing");

	if (root < 0)
		root = mount_privately();

	int failure = errno;

	/* Before Linux 5.2 there is no private mount, and this is the usual place. */
	if (root < 0)
		root = open_mounted("/sys/kernel/debug/tracing");
	if (root < 0)
		g_set_error_literal(error, PROBETOP_ERROR, ERROR_PERMISSION, explain(failure));
	return root;
}

char *tracefs_read(int tracefs, const char *path)
{
	g_autofree char *whole = g_strdup_printf("/proc/self/fd/%d/%s", tracefs, path);
	char *text = NULL;

	g_file_get_contents(whole, &text, NULL, NULL);
	return text;
}

GStrv tracefs_list(int tracefs, const char *path, const char *glob)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	struct dirent **entries = NULL;
	int count = scandirat(tracefs, path, &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		if (entries[i]->d_type == DT_DIR && fnmatch(glob, entries[i]->d_name, FNM_PERIOD) == 0)
			g_strv_builder_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return g_strv_builder_end(names);
}
