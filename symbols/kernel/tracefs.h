/* Reads tracefs whether or not it is mounted, and leaves the machine's mounts as they are. */
#pragma once

#include <glib.h>

/* A descriptor of its root, or -1 with an error. */
int tracefs_open(GError **error);
/* NULL if the file cannot be read. The caller frees it. */
char *tracefs_read(int tracefs, const char *path);
/* The subfolders of a folder that fit a glob. */
GStrv tracefs_list(int tracefs, const char *path, const char *glob);
