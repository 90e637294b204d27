/* From the first word of a command to the file that will run. Paths are the caller's to free. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The path to exec, searched for in PATH unless the name has a slash. */
char *executable_locate(const char *name, GError **error);
/* The ELF file behind that path: itself, or a script's interpreter. `shown` is its name for messages. */
char *executable_resolve(const char *program, const char *shown, GError **error);
/* Says why a command cannot run, from an errno. Returns false. */
bool executable_refuse(const char *name, int cause, GError **error);
