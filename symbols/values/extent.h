/* Facts about `where->function` as a whole, whose code may be split over several ranges of addresses. */
#pragma once

#include "symbols/values/dwarf_locations.h"

/* Whether calls arrive at `where->address`. */
bool extent_is_entered_at(const Whereabouts *where);

/* Whether it moves the stack pointer anywhere, or may do so. */
bool extent_has_frame(const Whereabouts *where);
