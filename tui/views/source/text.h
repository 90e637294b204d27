/* Finds a source file on this machine, and makes its lines fit to be shown. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	char *path;       /* where it was found, or else looked for */
	char *failure;    /* why it could not be read; or NULL */
	GPtrArray *lines; /* safe to display, with tabs expanded; empty on failure */
	uint64_t modified_ns;
} SourceText;

/* Whether a text is a list of FROM=TO between commas. It may be empty. */
bool source_map_check(const char *map, GError **error);

/* `map` may be NULL. The file is also looked for as the process `pid`, unless that is 0, would see it. */
SourceText *source_text_read(const char *built_path, const char *map, uint32_t pid);
void source_text_free(SourceText *text);

/* NULL if the file has no such line. */
const char *source_text_line(const SourceText *text, uint32_t number);
