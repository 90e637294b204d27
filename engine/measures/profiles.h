/* The measures of a whole target: CPU samples, blocked time and leaks. The tracer talks to all three here. */
#pragma once

#include "engine/cost/costs.h"
#include "engine/results/recorder.h"
#include "engine/tracee/process_tree.h"
#include "engine/tracer.h"

typedef struct Profiles Profiles;

Profiles *profiles_new(Tracer *tracer);
void profiles_free(Profiles *profiles);

/* False while files are being read: ask again. A failure becomes a notice. `hz` is 0 for the usual rate. */
bool profiles_start(Profiles *profiles, ProfileKind kind, uint32_t hz);
void profiles_stop(Profiles *profiles, ProfileKind kind);
void profiles_mark_leaks(Profiles *profiles, bool marked);

CostedProfiles profiles_costed(Profiles *profiles);

/* The tracer has just begun to let things count. */
void profiles_begin(Profiles *profiles);
void profiles_note_process(Profiles *profiles, ProcessChange change, uint32_t pid, uint64_t time_ns);
/* A file has joined the tracer's scope. */
void profiles_note_file(Profiles *profiles);

/* Both after the tallies have been read or cleared. */
void profiles_read(Profiles *profiles, Draft *draft);
void profiles_clear(Profiles *profiles);
/* Their set-up, for the figures to be filled in. */
void profiles_publish(const Profiles *profiles, Snapshot *snapshot);
