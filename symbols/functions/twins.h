/*
 * Compilers and linkers fold functions whose code is the same into one body. No probe can tell the calls of
 * such twins apart. Aliases are another matter: they are names of one function of the source.
 */
#pragma once

#include "symbols/module/module.h"
#include "symbols/point.h"

/*
 * Sets `is_shared` on each Place whose function has a twin with other variables, and returns a sentence on
 * the twins, which the caller frees; NULL if there are none. Adds copies of their names to `names`, which may
 * be NULL, unless they are there.
 */
char *twins_mark_places(Module *module, Place *places, size_t count, GPtrArray *names);
