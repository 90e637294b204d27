/* Makes foreign bytes (traced strings, names in files, command lines) safe for a terminal and for JSON. */
#pragma once

#include <glib.h>

/* Appends the bytes as valid UTF-8, with control characters and invalid bytes as \n, \t or \xNN. */
void text_append_escaped(GString *out, const char *bytes, size_t length);

/* The same inside double quotes, with quotes and backslashes escaped too. */
void text_append_quoted(GString *out, const char *bytes, size_t length);

/* The escaped form of a C string. The caller frees it. */
char *text_escape(const char *bytes);
