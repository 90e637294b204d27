/* Keeps the one scheduler program attached for as long as some measure uses it. */
#pragma once

#include "engine/programs/programs.h"

typedef struct Scheduler Scheduler;

Scheduler *scheduler_new(Programs *programs);
void scheduler_free(Scheduler *scheduler);

/* Each use costs every task switch on the machine a little. The first one loads the program and its maps. */
bool scheduler_start(Scheduler *scheduler, enum scheduler_use use, GError **error);
/* Neither minds being called twice. */
void scheduler_stop(Scheduler *scheduler, enum scheduler_use use);

/* With SCHEDULER_WAITS: begins a wait for each thread that is blocked already. Gives 0 or the error. */
int scheduler_find_blocked_threads(Scheduler *scheduler);
