/* Knows C++'s std::string, which clang's debug information usually only declares. */
#pragma once

#include "symbols/values/type.h"

#include <elfutils/libdw.h>

/* Completes a record that is only declared, if it is a std::string whose namespace names a known layout. */
void dwarf_define_string(Type *type, Dwarf_Die *declaration, GPtrArray *pool);

/* Sets the `string_layout` of a record whose members are those of libc++'s std::string. */
void dwarf_find_string_layout(Type *type);
