/* The formats that hold one kind of stack. A baseline may be NULL. */
#pragma once

#include "engine/results/graph.h"

#include <stdio.h>

/* A line for each chain of functions, outermost first, with its amount in the baseline and now. */
void folded_write(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request, FILE *out);
/* A flame graph that zooms and searches by itself; against a baseline, coloured by what changed. */
void svg_write(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request, FILE *out);
/* A gzipped profile.proto. */
void pprof_write(const Snapshot *snapshot, const GraphRequest *request, FILE *out);
