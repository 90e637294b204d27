/* Made-up results, for testing what reads snapshots. They last until the test ends. */
#pragma once

#include "engine/export/export.h"

Snapshot *made_up_snapshot(void);
/* Valid until the next probe is added. */
Probe *made_up_probe(Snapshot *snapshot, const char *name, uint64_t hits);
/* From "leaf<caller:12<main". A last frame of "?" makes the path incomplete. */
const Path *made_up_path(Snapshot *snapshot, const char *chain);
Stack *made_up_stack(Snapshot *snapshot, GArray **stacks, const char *chain, uint64_t count);
/* Something of every kind that a session holds; tests/fixtures/sessions/version-1.json was saved from it. */
Snapshot *made_up_investigation(void);

/* Writes the report to a scratch file, and gives its path. */
const char *exported_file(const Snapshot *snapshot, ExportRequest request);
const char *exported(const Snapshot *snapshot, ExportFormat format);
