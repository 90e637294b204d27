/* Runs the measures of a whole target, such as CPU samples, blocked time and leaks, each by its Profiler. */
#pragma once

#include "engine/cost/costs.h"
#include "engine/measures/profiler.h"

typedef struct Profiles Profiles;

typedef struct {
	ProfilerTools tools;
	Profiler profilers[PROFILE_KINDS];
	Scope *scope;
	const Links *links;
	Recorder *recorder;
	const RunState *run;
	/* Told that one has been switched on; `is_first` if nothing was being measured. */
	void (*on_start)(void *data, bool is_first);
	void *data;
} ProfilesOptions;

Profiles *profiles_new(ProfilesOptions options);
void profiles_free(Profiles *profiles);

/* False while files are being read: ask again. A failure becomes a notice. `hz` is 0 for the usual rate. */
bool profiles_start(Profiles *profiles, ProfileKind kind, uint32_t hz);
/* The same for the CPU profile and the threads when nobody has asked, so that a failure is only a warning. */
bool profiles_start_sampling(Profiles *profiles);
/* Stops those of them that the user has not asked for since. */
void profiles_stop_sampling(Profiles *profiles);
void profiles_stop(Profiles *profiles, ProfileKind kind);
/* For the requests that only one measure has. */
ProfileRun *profiles_run(Profiles *profiles, ProfileKind kind);

CostedProfiles profiles_costed(Profiles *profiles);

/* Hits have just begun to count. */
void profiles_begin(Profiles *profiles);
void profiles_note_process(Profiles *profiles, ProcessChange change, uint32_t pid, uint64_t time_ns);
/* A file has joined the scope. */
void profiles_note_file(Profiles *profiles);

/* As soon as the tallies have a new epoch. */
void profiles_end_interval(Profiles *profiles, uint64_t time_ns);
/* Both after the tallies have been read or cleared. */
void profiles_read(Profiles *profiles, Draft *draft);
void profiles_clear(Profiles *profiles);
/* Their set-up, for the figures to be filled in. */
void profiles_publish(const Profiles *profiles, Snapshot *snapshot);
