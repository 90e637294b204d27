/* The measures of a whole target: CPU samples, blocked time and leaks. The tracer talks to all three here. */
#pragma once

#include "engine/tracer.h"

typedef struct Profiles Profiles;

typedef enum {
	PROCESS_WAS_HELD, /* a command is about to be started */
	PROCESS_EXECUTED,
	PROCESS_RELINKED, /* its user probes may have missed hits until now */
	PROCESS_EXITED,
} ProcessChange;

Profiles *profiles_new(Tracer *tracer);
void profiles_free(Profiles *profiles);

/* False while files are being read: ask again. A failure becomes a notice. `hz` is 0 for the usual rate. */
bool profiles_start(Profiles *profiles, ProfileKind kind, uint32_t hz);
void profiles_stop(Profiles *profiles, ProfileKind kind);
bool profiles_are_on(const Profiles *profiles);
void profiles_mark_leaks(Profiles *profiles, bool marked);

/* The CostSites of one that is on; otherwise NULL. */
GArray *profiles_cost_sites(const Profiles *profiles, ProfileKind kind);
void profiles_set_cost(Profiles *profiles, ProfileKind kind, double share);
/* Stops it and says why, unless the user has resumed it from such a pause. */
void profiles_pause(Profiles *profiles, ProfileKind kind, const char *reason);

/* The tracer has just begun to let things count. */
void profiles_begin(Profiles *profiles);
void profiles_note_process(Profiles *profiles, ProcessChange change, uint32_t pid, uint64_t time_ns);
/* A file has joined the tracer's scope. */
void profiles_note_file(Profiles *profiles);

/* Both after the tallies have been read or cleared. The figures run up to `read_ns`, however long reading
 * takes. */
void profiles_refresh(Profiles *profiles, uint64_t read_ns);
void profiles_clear(Profiles *profiles);
void profiles_publish(const Profiles *profiles, Snapshot *snapshot);
