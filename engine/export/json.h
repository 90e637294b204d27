/* The JSON report and the JSON list of probe points, as docs/formats.md describes them. */
#pragma once

#include "engine/snapshot.h"

#include <stdio.h>

/* The baseline may be NULL. */
void json_write_report(const Snapshot *snapshot, const Snapshot *baseline, FILE *out);
/* Takes PointLists. */
void json_write_points(const GPtrArray *lists, FILE *out);
