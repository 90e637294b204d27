/* What changed between a baseline and other results. Everything is matched by name, never by address. */
#pragma once

#include "engine/results/graph.h"

/* The baseline's probe of that spec or, since a rebuilt program may have another name, its only namesake. */
const Probe *baseline_probe(const Snapshot *baseline, const Probe *probe);

typedef struct {
	const Probe *before; /* one of the two may be NULL */
	const Probe *after;
} ProbePair;

/* ProbePairs: the snapshot's probes in their order, then those that only the baseline has. */
GArray *baseline_pairs(const Snapshot *baseline, const Snapshot *snapshot);

typedef struct {
	const Path *path; /* one of those through the same functions */
	double before;    /* shares, from 0 to 1 */
	double after;
} PathChange;

/* A PathChange for each chain of functions in either array of Stacks, the largest change first. */
GArray *baseline_path_changes(GraphKind kind, const GArray *before, const GArray *after);
