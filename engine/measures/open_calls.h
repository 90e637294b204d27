/* Accounts for calls that the kernel side still holds open when no return can come any more. */
#pragma once

#include "engine/measures/events.h"
#include "engine/measures/tallies.h"

typedef struct OpenCalls OpenCalls;

OpenCalls *open_calls_new(Programs *programs, const ProbeTable *probes, Events *events, Tallies *tallies,
                          const RunState *run);
void open_calls_free(OpenCalls *calls);

/* The process's calls are swept at the first refresh after it is gone. */
void open_calls_note_exit(OpenCalls *calls, uint32_t pid);
/* Counts as unfinished the calls of processes that are gone and of probes that no longer wait; at the end,
 * all. */
void open_calls_sweep(OpenCalls *calls);
/* Sweeps if a process may have ended since the last time. */
void open_calls_refresh(OpenCalls *calls);

/* Releases what else is kept for a call or span that was taken out. If it `counts`, it is unfinished. */
void open_call_give_up(Programs *programs, Tallies *tallies, Events *events, const struct call_key *key,
                       const struct call *call, bool counts);
