/*
 * Recognises programs that copy or check their own code as they start, mostly to put it on huge pages. A
 * breakpoint that is copied along is unknown to the kernel at its new place, and kills the process.
 */
#pragma once

#include "symbols/module/module.h"

/* Whether the file has code for that. */
bool code_copying_is_possible(Module *module);
/* For a file that does so only on request: text that its arguments or environment then contain; or NULL. */
const char *code_copying_option(Module *module);
