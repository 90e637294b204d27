/* Spells types and functions as their source does. All text is safe to display, and the caller frees it. */
#pragma once

#include "symbols/point.h"

#include <elfutils/libdw.h>

/* `char *name`, `int (*name)(int)`. A NULL type is void; without a name it is the type alone. */
char *declare(Dwarf_Die *type, const char *name);

/* A function's Parameters, in the order of the source. The array owns their text. */
GArray *declare_parameters(Dwarf_Die *function);
/* The declaration of a function, under the name that it is listed by; NULL for assembly. */
char *declare_function(Dwarf_Die *function, const char *name, const GArray *parameters);

/* A name for a function that the linker never saw: in C++, with its scopes and its parameters' types. */
char *declare_name(Dwarf_Die *function);
