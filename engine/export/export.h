/* Writes a snapshot as a report. Batch mode and the console's `export` command both come here. */
#pragma once

#include "engine/export/output.h"
#include "engine/results/graph.h"

typedef enum {
	EXPORT_TEXT,
	EXPORT_JSON,
	EXPORT_FOLDED,
	EXPORT_SVG,
	EXPORT_PPROF,
	EXPORT_PERFETTO,
} ExportFormat;

/* By ExportFormat, NULL-terminated. */
extern const char *const export_format_names[];

typedef struct {
	ExportFormat format;
	GraphRequest graph;       /* what folded, svg and pprof hold */
	const Snapshot *baseline; /* or NULL */
	bool events_written;      /* text leaves out the events, which have been streamed */
} ExportRequest;

/* The format that a file's ending suggests; false if it suggests none. */
bool export_format_for_path(const char *path, ExportFormat *format);
bool export_format_is_graph(ExportFormat format);
/* The one graph among those measured (a bit for each GraphKind); an error if there are none or several. */
bool export_choose_graph(unsigned measured, ExportRequest *request, GError **error);
bool export_check_graph(unsigned measured, const ExportRequest *request, GError **error);
/* Whether the snapshot has what the request is for. Ask before opening the output. */
bool export_check(const Snapshot *snapshot, const ExportRequest *request, GError **error);

/* Writes the whole report, and flushes it. Any thread may call it. */
bool export_write(const Snapshot *snapshot, const ExportRequest *request, Output *output, GError **error);
