/* The first rows of the Probes view: those that are ordered by their figures. */
#pragma once

#include "tui/core/finder.h"
#include "tui/views/cpu_shares.h"

/* With fewer probes than this, none is folded away, and a search keeps its own order. */
#define MANY_PROBES 10

/* Stands among the Points for the probes without hits. */
extern const Point IDLE_PROBES;

typedef struct {
	const Point *point;
	const Probe *probe; /* or NULL */
	bool leads;         /* it has joined the probes at the top */
	double figure;
} FrontRow;

typedef struct {
	const Pane *pane;
	const CpuShares *shares;
	PointKinds kinds;
	const GPtrArray *matches; /* of the search; NULL without one */
	const char *kept;         /* the spec of a point that must not be folded away; or NULL */
	bool unfolded;
} FrontRequest;

typedef struct {
	GPtrArray *points;
	GHashTable *placed; /* the set of those Points, and of the ones that are folded away */
	size_t probes;      /* how many of the first rows are about probes */
	size_t idle;        /* probes that IDLE_PROBES stands for */
} Front;

/* `probed` has a FrontRow for each point with a probe, most hits first. */
Front point_front_new(const FrontRequest *request, const GArray *probed);
void point_front_clear(Front *front);
