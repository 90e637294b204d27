/* Says what a file lacks, and how to get it. */
#pragma once

#include "symbols/module/module.h"

/* A sentence or two, safe to display; NULL if the module has its symbols and debug information. */
char *advice_for(Module *module, bool has_dwarf);

/* Why nothing in the module can be attached; NULL if it is a native file. */
char *advice_obstacle(Module *module);
