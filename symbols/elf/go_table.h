/* The table of functions and lines that Go's runtime needs for its own tracebacks, and so survives stripping.
 */
#pragma once

#include "symbols/dwarf/source.h"

/* Appends a Symbol for each function. False if there is no table in the layout of Go 1.18 and later. */
bool go_table_add_symbols(Module *module, GArray *symbols);

SourcePosition go_table_position(Module *module, uint64_t address);
