/* Finds the bits that tell a Rust Result's `Err` from its `Ok`. */
#pragma once

#include "symbols/values/type.h"

#include <elfutils/libdw.h>

/* Gives the type MEANING_FAILURE if the record is a Result. */
void dwarf_find_outcome(Type *type, Dwarf_Die *record);
