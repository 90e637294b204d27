/* The table of functions and lines that Go's runtime needs for its own tracebacks, and so survives stripping.
 */
#pragma once

#include "symbols/module/module.h"

/* Appends a Symbol for each function. False if there is no table. */
bool go_table_add_symbols(Module *module, GArray *symbols);

SourcePosition go_table_position(Module *module, uint64_t address);

/* How far the stack pointer has dropped since the function's entry, and up to where that holds. */
bool go_table_stack_depth(Module *module, uint64_t address, uint64_t *depth, uint64_t *end);
