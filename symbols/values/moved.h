/* Finds a value at a site that lies a few instructions past its place. */
#pragma once

#include "symbols/values/location.h"

#define OVERWRITTEN "overwritten before the first instruction that can be probed"

/* What gives the same at the site as the piece does at the place. Without a site, that is the piece itself.
 */
Piece piece_at_site(Piece piece, const Site *site);
