/*
 * Checks an address that some table gave. Any one table may be wrong, stale or another build's, and a probe
 * inside an instruction, or on data, changes what the program does.
 */
#pragma once

#include "symbols/code/body.h"

/* Whether something besides that table shows that a function starts at an address. If not, says why. */
bool witness_entry(Module *module, uint64_t address, GError **error);

/* The code around an address, decoded from a start that has a witness; NULL unless an instruction starts
 * there. */
Body *witness_body_around(Module *module, uint64_t address, GError **error);

/* The same for a marker, which must be a nop, and may lie in code that no table describes. */
Body *witness_marker_body(Module *module, uint64_t address, GError **error);
