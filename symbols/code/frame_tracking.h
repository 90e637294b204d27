/* Works out the unwind rules of code that has no call-frame information, by following its stack pointer. */
#pragma once

#include "symbols/code/unwind_row.h"
#include "symbols/module/module.h"

/* The UnwindRows of a function with a symbol, owned by the module. Where paths disagree they are UNWIND_NONE.
 */
const GArray *frame_rows_derive(Module *module, const CodeRange *function);

/* The one of those rows that covers an address; false if it is UNWIND_NONE. */
bool frame_rule_derive(Module *module, uint64_t address, UnwindRow *row);

/* Appends a row, unless it says what the last one does. */
void frame_rows_append(GArray *rows, UnwindRow row);
