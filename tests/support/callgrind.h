/* How often each instruction of a program ran, by valgrind's count. Results last until the test ends. */
#pragma once

#include <glib.h>

/* The command that runs this one, and its children, under callgrind. */
const char *const *callgrind_command(const char *const *command);
/*
 * Once they have ended: from the addresses in one file, as objdump has them, to their counts, both as
 * GSIZE_TO_POINTER(). It adds up all the runs of the test.
 */
GHashTable *callgrind_counts(const char *path);
