/* Reads DWARF's base types. */
#pragma once

#include "symbols/values/type.h"

#include <elfutils/libdw.h>

#define UNKNOWN_ENCODING "a number in an encoding that is not read"

/* Fills in a type that has its name and size. The parts of a complex number are made in `pool`. */
void dwarf_read_number(Type *type, Dwarf_Die *die, GPtrArray *pool);
