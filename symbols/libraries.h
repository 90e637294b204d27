/* Finds files the way the shell and the dynamic loader would, without running anything. */
#pragma once

#include "symbols/module.h"

/* The paths of the loader and of all that it would load with this executable here, in load order. */
GStrv libraries_needed_by(Module *executable);

/* The path that a name means: a path, a program on PATH, or a library (`libc`, `libssl.so.3`). */
char *libraries_locate(const char *name, GError **error);
