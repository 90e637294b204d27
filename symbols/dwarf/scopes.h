/* Finds the debug information for an address. Split units and files without .debug_aranges work alike. */
#pragma once

#include "symbols/module/module.h"

#include <elfutils/libdw.h>

/* Deeper nesting than this is taken for corruption. */
#define SCOPES_DEEPEST 256

/* The unit whose line table covers an address: for split debug information, the skeleton. */
bool scopes_unit_at(Module *module, uint64_t address, Dwarf_Die *unit);
/* Dwarf_Dies of all such units. Owned by the module. */
GArray *scopes_units(Module *module);

/* The unit itself or, for a skeleton, the one in its .dwo file; false if that is missing. */
bool scopes_contents_of(Module *module, Dwarf_Die *unit, Dwarf_Die *contents);

/* One stretch of an out-of-line function's code. */
typedef struct {
	uint64_t start;
	uint64_t end;
	Dwarf_Die die;
	const void *origin; /* the same for all copies of one function of the source */
} FunctionRange;

/* A unit's FunctionRanges, by address. Owned by the module. */
GArray *scopes_functions_in(Module *module, Dwarf_Die *unit);
bool scopes_function_at(Module *module, uint64_t address, Dwarf_Die *function);

/* Dwarf_Dies: that function, then the blocks and inlined instances around the address, outermost first. */
GArray *scopes_at(Module *module, uint64_t address);

/* The abstract function that a copy or an inlined instance was made from; itself if there is none. */
Dwarf_Die scopes_origin_of(Dwarf_Die *die);
/* Where a function or an inlined instance is entered. False if it has no code. */
bool scopes_entry_of(Dwarf_Die *die, uint64_t *entry);
/* NULL if it has none. */
const char *scopes_linkage_name_of(Dwarf_Die *die);
