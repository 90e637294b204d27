/* Small text files that people write by hand, however their editor has saved them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* As the invoking user. A file that is not there gives true, and leaves *text as it is. */
bool text_file_read(const char *path, char **text, size_t *length, GError **error);

/*
 * Its lines, whatever ends them: valid UTF-8, trimmed, with plain spaces and nothing invisible. A line that
 * holds a NUL byte is NULL. The error calls the text `name`.
 */
GPtrArray *text_file_lines(const char *text, size_t length, const char *name, GError **error);
#define TEXT_FILE_HAS_NUL "It has a NUL byte; save the file as UTF-8."
