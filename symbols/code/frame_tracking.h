/* Works out the unwind rule of code that has no call-frame information, by following its stack pointer. */
#pragma once

#include "symbols/unwind.h"

/* False unless the function has a symbol, and every path through it agrees. */
bool frame_rule_derive(Module *module, uint64_t address, UnwindRow *row);
