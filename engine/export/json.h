/* Reports, sessions and lists of probe points as JSON; docs/formats.md describes them. */
#pragma once

#include "engine/results/snapshot.h"

#include <stdio.h>

#define JSON_VERSION 1

/* The baseline may be NULL. */
void json_write_report(const Snapshot *snapshot, const Snapshot *baseline, FILE *out);
/* A report with all that the console needs besides. The layout may be NULL. */
void json_write_session(const Snapshot *snapshot, GHashTable *layout, FILE *out);
/* Takes PointLists. */
void json_write_points(const GPtrArray *lists, FILE *out);
