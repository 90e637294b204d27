/* Finds a type in the debug information by its name, for a cast. */
#pragma once

#include "symbols/values/type.h"

/*
 * Such as `struct request` or `Request`. The definition in the unit that holds `address` wins; elsewhere, all
 * must have one size. Failing that it returns NULL, and adds the module's names to `known`, which frees them.
 */
Type *dwarf_type_named(Module *module, uint64_t address, const char *name, GPtrArray *known);
