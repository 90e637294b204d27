/* Finds out whether a function may be called through a pointer. */
#pragma once

#include "symbols/module/module.h"

/*
 * Whether the module's data or code holds a function's address. A library's export counts, since anyone may
 * call it. A program's does not: programs often export everything, for plug-ins.
 */
bool pointers_may_lead_to(Module *module, uint64_t entry);
