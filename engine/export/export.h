/* Writes a snapshot as a report. Batch mode and the console's `export` command both come here. */
#pragma once

#include "engine/export/output.h"
#include "engine/snapshot.h"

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

/* Writes the whole report, and flushes it. */
bool export_write(const Snapshot *snapshot, const ExportRequest *request, Output *output, GError **error);
