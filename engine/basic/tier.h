/*
 * The basic tier, for kernels that cannot run the handlers in bpf/. A small program copies out what each hit
 * needs, and the same handlers, compiled into the engine, run on that copy a moment later.
 */
#pragma once

#include "engine/programs/closer.h"
#include "engine/programs/programs.h"

/*
 * The full tier if this kernel takes its programs, and otherwise the basic one. PROBETOP_TIER=basic or full
 * allows only that.
 */
Programs *tier_open_best(GMainContext *context, Closer *closer, Measures planned, GError **error);
