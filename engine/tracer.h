/*
 * Everything that the engine keeps for one target. Only the files in this folder see it: wiring.c hands each
 * part what it needs.
 */
#pragma once

#include "engine/attach/kernel_backend.h"
#include "engine/attach/requests.h"
#include "engine/attach/user_backend.h"
#include "engine/launch/jcmd.h"
#include "engine/measures/inside/insides.h"
#include "engine/measures/open_calls.h"
#include "engine/measures/open_spans.h"
#include "engine/measures/profiles.h"
#include "engine/measures/slow_calls.h"
#include "engine/results/focus.h"
#include "engine/tracee/tracee.h"

/* All zeros while the results are the whole target's. */
typedef struct {
	Focus focus;
	const char *label;
	Recorder *recorder;
	uint64_t since_ns;
} Narrowed;

/* For a Java process's perf map. */
typedef struct {
	Jcmd *jcmd; /* NULL unless it is running */
	uint32_t pid;
	uint64_t changes_before;
} MapRequest;

typedef struct {
	GMainContext *context;
	const EngineOptions *options;
	const EngineSettings *settings;
	Closer *closer;
	Notices *notices;
	Store *store;
	Recorder *recorder;
	Narrowed narrowed;
	uint64_t unix_offset_ns; /* from the monotonic clock to the wall clock */
	Images *images;
	Scope *scope;
	Spaces *spaces;
	KernelCatalogue *kernel;
	Placement placement;
	Tracee *tracee;
	ProbeTable *probe_table;
	Requests *requests;
	Insides *insides;
	GArray *outlines;         /* the function that was last opened; or NULL */
	Offers *offers;           /* the values that were last listed; or NULL */
	GHashTable *job_verdicts; /* as in a snapshot */
	Profiles *profiles;
	GeneratedCode *generated;
	MapRequest map_request;

	/* All NULL when nothing can be traced, and `obstacle` says why. */
	GError *obstacle;
	Programs *programs;
	Links *links;
	SiteTable *sites;
	Scheduler *scheduler;
	ProcessTree *tree;
	Interpreters *interpreters;
	StackTable *stacks;
	GroupTable *groups;
	Tallies *tallies;
	Journals *journals;
	SlowCallReader *slow_calls;
	Plans *plans;
	Events *events;
	OpenCalls *open_calls;
	OpenSpans *open_spans;
	Costs *costs;
	UserProbes user_probes;
	KernelProbes *kernel_probes;

	RunState run;
	bool is_warm;
	bool owes_sampling;   /* the setting asks for it, and it has not started yet */
	uint64_t interval_ns; /* between the last two refreshes */
	uint64_t refreshes;
	GSource *refresh_timer;
	GSource *limit_timer;
	uint64_t limit_reached_ns;

	/* Shared by snapshots until they change; NULL then. */
	GPtrArray *catalogue;
	GArray *published_probes;
} Tracer;

Tracer *tracer_new(GMainContext *context, const EngineOptions *options, const EngineSettings *settings,
                   Closer *closer, Notices *notices, const TargetRequest *target, GError **error);
void tracer_free(Tracer *tracer);

/* Brings the probes in line with the files that have joined the target. False while some are being read. */
bool tracer_catch_up(Tracer *tracer);

/* Starts sampling if the setting asks for that. False while files are being read: ask again. */
bool tracer_start_sampling(Tracer *tracer);
/* In the console, gets ready for the first probe once there is something to browse. */
void tracer_warm_up(Tracer *tracer);
/* If not, a notice says why. */
bool tracer_can_measure(const Tracer *tracer);
/* Nothing counts until this is first called, so that the probes asked for with the target start together. */
void tracer_open_gate(Tracer *tracer);
/* Call before anything that may start the first measure: the results begin no later than their first hit. */
void tracer_restart_idle_clock(Tracer *tracer);
/* Call when a measure has come on where none was, to show its first figures soon. */
void tracer_expect_results(Tracer *tracer);
/* Asks for a snapshot with the probes as they are now. */
void tracer_probes_changed(Tracer *tracer);

/* Puts the names that have been read in the place of samples' addresses; once finished, all of them. */
void tracer_name_samples(Tracer *tracer);

void tracer_configure(Tracer *tracer, const EngineSettings *former);
/* Reads the results and begins a new interval. */
void tracer_refresh(Tracer *tracer);
void tracer_clear(Tracer *tracer);
void tracer_finish(Tracer *tracer);

/* With everything filled in that belongs to the target. */
Snapshot *tracer_snapshot(Tracer *tracer);
