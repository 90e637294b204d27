/* Where exceptions land, according to the tables that C++ and Rust keep for their unwinder. */
#pragma once

#include "symbols/module/extents.h"

/* An exception from a call between `start` and `end` goes on at `landing_pad`. */
typedef struct {
	uint64_t start;
	uint64_t end;
	uint64_t landing_pad;
} Handler;

/* The Handlers of a record that has a table. */
GArray *handlers_read(Module *module, const FrameRecord *record);
