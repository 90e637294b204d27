/*
 * The background thread that traces. Requests return at once with a ticket, and copy what they are given;
 * their outcome, errors included, arrives in snapshots. Call all of this from one thread.
 */
#pragma once

#include "engine/client/options.h"
#include "engine/jobs/job.h"
#include "engine/results/focus.h"

typedef struct Engine Engine;
typedef uint64_t Ticket;

Engine *engine_new(const EngineOptions *options, const EngineSettings *settings);
/* Removes every probe and sends SIGTERM to a launched command. This can take a while on old kernels. */
void engine_free(Engine *engine);
/* Begins that, and waits so long for it. Once it gives true, engine_free() returns at once. */
bool engine_stop(Engine *engine, unsigned wait_ms);

/* Readable while a snapshot is waiting. */
int engine_fd(const Engine *engine);
/* The newest snapshot, never NULL; the caller owns a reference. */
Snapshot *engine_take_snapshot(Engine *engine);

/*
 * How far long work has come, for the user; NULL if there is none. The caller frees it. engine_fd() also
 * becomes readable when these change.
 */
char *engine_describe_attaching(Engine *engine);
char *engine_describe_detaching(Engine *engine);
/* Gives up the whole of the request that is being described so. False if there is none. */
bool engine_cancel_attaching(Engine *engine);

/* Requests take effect in order. */
Ticket engine_configure(Engine *engine, const EngineSettings *settings);
/* Drops the probes and results of the former target. On failure that target stays. */
Ticket engine_set_target(Engine *engine, const TargetRequest *target);
/* Adds the kernel's points to the catalogue of another target. */
Ticket engine_browse_kernel(Engine *engine);
/* Starts the held command, or starts it again with the same probes. */
Ticket engine_run(Engine *engine);
/*
 * Adds measures to every point that the specs (NULL-terminated) match. A spec whose condition, groups or
 * histogram differ from those of the point's probe gets a further probe.
 */
Ticket engine_attach(Engine *engine, const char *const *specs, Measures measures, AttachFlags flags);
/* The same for one probe, by probe_id(), where its point may have several. The spec must mean that point. */
Ticket engine_change_probe(Engine *engine, const char *probe_id, const char *spec, Measures measures,
                           AttachFlags flags);
Ticket engine_detach_probe(Engine *engine, const char *probe_id, Measures measures);
/* Takes measures off; MEASURE_COUNT takes them all. NULL specs means every probe. */
Ticket engine_detach(Engine *engine, const char *const *specs, Measures measures);
/* Starts the job's measures beside any others, or says why it does not fit the target. */
Ticket engine_run_job(Engine *engine, Job *job);
/* Fills the snapshots' `job_verdicts` for these Jobs. The array must not change afterwards. */
Ticket engine_judge_jobs(Engine *engine, GPtrArray *jobs);
/* Measures the whole target. `hz` is the profile's; 0 keeps its rate, which at first is 99. */
Ticket engine_start_profile(Engine *engine, ProfileKind kind, uint32_t hz);
Ticket engine_stop_profile(Engine *engine, ProfileKind kind);
/* Counts the blocks that are allocated from now on apart, or stops doing so. */
Ticket engine_mark_leaks(Engine *engine, bool marked);
/* Puts the function that a spec means, or that holds its line, in the snapshots' `outlines`. */
Ticket engine_open_function(Engine *engine, const char *spec);
/* Puts a point's values, or the members of one unless `parent` is "", in the snapshots' `offers`. */
Ticket engine_list_values(Engine *engine, const char *spec, const char *parent);
/* Times the calls of the function that a level's call reaches, when it is reached that way. */
Ticket engine_descend(Engine *engine, const Level *level, const Call *call);
/* Stops timing the levels that were entered below this one. Their results stay. */
Ticket engine_climb(Engine *engine, uint32_t level);
/*
 * From now on, counts and shows only what some threads do. An empty focus goes back to the whole target's
 * results, which were kept; so does finishing.
 */
Ticket engine_narrow(Engine *engine, const Focus *focus);
/* Has a Java process write its perf map, by running jcmd as its user. A notice says how that went. */
Ticket engine_run_jcmd(Engine *engine, uint32_t pid);
/* Ends the present interval now. */
Ticket engine_refresh(Engine *engine);
/* Zeroes the results, and forgets probes that are not attached. */
Ticket engine_clear(Engine *engine);
/* Stops tracing and publishes a finished snapshot. */
Ticket engine_finish(Engine *engine);
