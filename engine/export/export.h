/* Writes a snapshot as a report. Batch mode and the console's `export` command both come here. */
#pragma once

#include "engine/snapshot.h"

#include <stdio.h>

typedef enum {
	EXPORT_TEXT,
	EXPORT_JSON,
	EXPORT_FOLDED,
} ExportFormat;

/* By ExportFormat, NULL-terminated. */
extern const char *const export_format_names[];

typedef struct {
	ExportFormat format;
} ExportRequest;

/* Writes the whole report and flushes. A failure to write is reported under `name`. */
bool export_write(const Snapshot *snapshot, const ExportRequest *request, FILE *out, const char *name,
                  GError **error);
