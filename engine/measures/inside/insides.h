/* Times the calls of the functions whose probes have MEASURE_INSIDE, and of those that are entered below
 * them.
 */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/attach/site_table.h"
#include "engine/client/notices.h"
#include "engine/measures/inside/outline.h"
#include "engine/programs/scheduler.h"
#include "engine/target/spaces.h"

typedef struct Insides Insides;

typedef struct {
	GMainContext *context;
	Outliner outliner;
	ProbeTable *probes;
	Plans *plans;
	SiteTable *sites;
	Links *links;
	Programs *programs;
	Scheduler *scheduler;
	Spaces *spaces;
	Notices *notices;
	const RunState *run;
} InsidesOptions;

Insides *insides_new(InsidesOptions options);
void insides_free(Insides *insides);

/* Takes MEASURE_INSIDE out of the arming, with a note, if the probe cannot have it. */
void insides_prepare(Insides *insides, const TracedProbe *probe, Arming *arming);
/* Starts and stops levels to match the probes. Call when those have changed. */
void insides_follow_probes(Insides *insides);

/* Starts timing the function that a level's call reaches, as Call gives it by its address and spec. */
bool insides_descend(Insides *insides, uint32_t level, uint64_t address, const char *spec, GError **error);
/* Stops the levels that were entered below this one. Their results stay. */
void insides_climb(Insides *insides, uint32_t level);

/* Drops the levels of a probe that has been detached, with their results. */
void insides_forget(Insides *insides, const TracedProbe *probe);

/* Appends the CostSites of a probe's levels. */
void insides_list_cost_sites(const Insides *insides, const TracedProbe *probe, GArray *cost_sites);

/* Both set the probes' `inside`. Refresh after the tallies have been read, and clear after they are. */
void insides_refresh(Insides *insides);
void insides_clear(Insides *insides);
