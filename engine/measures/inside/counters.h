/* Reads the kernel side's counters of calls, and names the addresses that indirect calls have reached. */
#pragma once

#include "engine/measures/inside/timed.h"
#include "engine/target/spaces.h"

typedef struct Counters Counters;

/* `levels` has each Timed at its id, and NULL where there is none. It is only lent. */
Counters *counters_new(const Outliner *outliner, Programs *programs, Spaces *spaces, const GPtrArray *levels);
void counters_free(Counters *counters);

/* Sets each level's counts, and marks one as outdated if it has gained a caller. */
void counters_read(Counters *counters);
/* Forgets the open visits and calls of levels that are not live, and of processes that have ended. */
void counters_sweep(Counters *counters);
