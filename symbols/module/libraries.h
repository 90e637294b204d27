/* Finds files the way the shell and the dynamic loader would, without running anything. */
#pragma once

#include "symbols/module/module.h"

/* The paths of the loader and of all that it would load with this executable here, in load order. */
GStrv libraries_needed_by(Module *executable);

/* The path that a name means: a path, a program on PATH, or a library (`libc`, `libssl.so.3`). */
char *libraries_locate(const char *name, GError **error);

/* The library of that name in a program's own folders: its run path, and its LD_LIBRARY_PATH, which may be
 * NULL. */
char *libraries_locate_for(Module *executable, const char *library_path, const char *name);

/* Whether a short name (`libc`, `libssl.so.3`, `python3`) is a file's name, less some of its version. */
bool libraries_name_means(const char *wanted, const char *file_name);
