/*
 * Finds a value at a site that lies a few instructions past its place.
 *
 * A register is followed into copies, stores to the stack and sums with constants; a 32-bit copy serves a
 * value that needs no more. After a store outside the function's own frame, only values in registers are
 * left: no member, string or global. If any of a probe's values would be lost, the probe stays at its place.
 */
#pragma once

#include "symbols/values/location.h"

#define OVERWRITTEN "overwritten before the first instruction that can be probed"

/* What gives the same at the site as the piece does at the place. Without a site, that is the piece itself.
 */
Piece piece_at_site(Piece piece, const Site *site);
