/* Reads Types from DWARF. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/values/type.h"

#include <elfutils/libdw.h>

/* The type of a variable, or the one that a function returns: NULL if that is void. Owned by the module. */
Type *dwarf_type_of(Module *module, Dwarf_Die *die);
/* The type that a DIE defines. */
Type *dwarf_type_at(Module *module, Dwarf_Die *die);

/* The type that a DIE names, without typedefs and qualifiers. False for void. */
bool dwarf_bare_type_of(Dwarf_Die *die, Dwarf_Die *type);

bool dwarf_has_flag(Dwarf_Die *die, unsigned attribute);

#define FOR_EACH_CHILD(child, parent)                                                                        \
	for (int more_##child = dwarf_child((parent), &(child)); more_##child == 0;                              \
	     more_##child = dwarf_siblingof(&(child), &(child)))
