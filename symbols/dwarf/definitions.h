/* An index of every function that the debug information defines, those that were left without code included.
 */
#pragma once

#include "symbols/module/module.h"

#include <elfutils/libdw.h>

typedef struct Definition {
	Dwarf_Die die;
	const char *symbol; /* its linkage name or, if it has none, its name */
	uint64_t entry;     /* 0 if it has no code */
	struct Definition *next_named;
	struct Definition *next_at_entry;
	struct Definition *next_codeless;
} Definition;

/* Each gives the first of a chain, or NULL. They are owned by the module, and the first call reads all units.
 */
Definition *definitions_named(Module *module, const char *symbol);
Definition *definitions_at(Module *module, uint64_t entry);
/* The static functions in a DIE's unit for which the compiler made no code, inlined or not. */
Definition *definitions_without_code(Module *module, Dwarf_Die *neighbour);
