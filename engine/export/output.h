/* Where a report goes. A file is opened early, so that a bad path is found early, but is emptied only later.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct Output Output;

/* Under sudo, by the rules of engine/system/destination.h. */
Output *output_open(const char *path, GError **error);
/* Refuses an ELF file, whose name is often the one next to the output's on a command line. */
bool output_spares_programs(const char *path, GError **error);
Output *output_borrow(FILE *standard_output);
/* Removes a file that output_open() created and that was never written to. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

bool output_is_terminal(const Output *output);
/* The first call discards what the file held. */
FILE *output_stream(Output *output);
/* Reports any failure to write so far. A reader that went away is G_FILE_ERROR_PIPE. */
bool output_flush(Output *output, GError **error);
