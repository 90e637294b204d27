/* Accounts for calls that the kernel side still holds open when no return can come any more. */
#pragma once

#include "engine/tracer.h"

/* Counts as unfinished the calls of processes that are gone and of probes that no longer wait; at the end,
 * all. */
void open_calls_sweep(Tracer *tracer);
/* Sweeps if a process may have ended since the last time. */
void open_calls_refresh(Tracer *tracer);
