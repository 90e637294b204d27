/* What each probe and profile costs the target. It starts the governor, which holds them to the budget. */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/client/notices.h"
#include "engine/client/options.h"
#include "engine/cost/calibration.h"

typedef struct Costs Costs;

/* The measures of a whole target, which have a cost but no probe. */
typedef struct {
	/* The CostSites of one that is on; otherwise NULL. */
	GArray *(*cost_sites)(void *self, ProfileKind kind);
	void (*set_cost)(void *self, ProfileKind kind, double share);
	/* Stops it and says why, unless the user has resumed it from such a pause. */
	void (*pause)(void *self, ProfileKind kind, const char *reason);
	void *self;
} CostedProfiles;

typedef struct {
	GMainContext *context;
	Programs *programs;
	SiteTable *sites;
	ProbeTable *probes;
	CostedProfiles profiles;
	const EngineSettings *settings;
	const RunState *run;
	Store *store;
	Notices *notices;
	bool always_calibrates; /* even with no budget and no latency, since the costs are shown */
} CostsOptions;

Costs *costs_new(CostsOptions options);
void costs_free(Costs *costs);
/* Has `tell` called a moment before a probe that was always on has its first slice. */
void costs_on_slicing(Costs *costs, void (*tell)(void *data), void *data);

/* Call when probes have been attached or the settings have changed. It calibrates when that is first needed.
 */
void costs_reconsider(Costs *costs);

/* Sets every probe's cost over the interval that has just ended, its cost for a hit, and its latency floor.
 */
void costs_refresh(Costs *costs, uint64_t interval_ns);
