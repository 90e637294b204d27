/* Reads the probe points of a module. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/point.h"

/* Quickly, from symbol tables and notes alone. `detailed` is set when there is no debug information to add.
 */
PointList *catalogue_read_names(Module *module);

/* With lines, signatures and inlined instances. Gives up, returning NULL, once *cancelled is set. */
PointList *catalogue_read_details(Module *module, const _Atomic bool *cancelled);
