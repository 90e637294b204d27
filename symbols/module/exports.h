/* Looks for one symbol in a file's own tables, without reading them in or opening its debug file. */
#pragma once

#include "symbols/module/module.h"

/* The address of a function or variable that the file defines; 0 if it has none of that name. */
uint64_t exports_find(Module *module, const char *name);
