/* Finds data among the code. Assembly keeps its tables there, sometimes under a function's kind of symbol. */
#pragma once

#include "symbols/module/module.h"

/* Whether an instruction near `code` reads or writes memory at an address, or in an array that starts there.
 */
bool data_is_read_near(Module *module, uint64_t address, uint64_t code);
