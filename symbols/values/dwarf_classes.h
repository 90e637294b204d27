/* Whether C++ passes a class by its address, as far as the debug information tells. */
#pragma once

#include "symbols/values/type.h"

#include <elfutils/libdw.h>

/* Goes by the class itself. Its members count too, unless this sets `passing_is_stated`. */
void dwarf_read_class_passing(Type *type, Dwarf_Die *record);
