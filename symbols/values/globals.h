/* Finds global variables by their symbols. */
#pragma once

#include "symbols/values/dwarf_locations.h"

/* The variable under a symbol, through the linkage table if another module may have the copy that is used. */
bool global_locate(const Whereabouts *where, const char *symbol, Piece *piece);
