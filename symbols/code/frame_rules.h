/* What the call-frame information says about one address, in the compact form of an UnwindRow. */
#pragma once

#include "symbols/code/unwind_row.h"
#include "symbols/module/module.h"

#include <elfutils/libdw.h>

/* The rules in full; NULL where there are none. The caller free()s them. */
Dwarf_Frame *frame_rules_find(Module *module, uint64_t address);

/* The row at an address, and where it ends. False where there is no information. */
bool frame_rule_at(Module *module, uint64_t address, UnwindRow *row, uint64_t *end);

/* Whether the information proves that a frame is set up there: no call enters or leaves at that address. */
bool frame_is_open(Module *module, uint64_t address);
/* Whether two addresses have rules, and these find the frame in the same way. */
bool frame_is_same(Module *module, uint64_t one, uint64_t other);

/* Code whose record is missing or wrong: where stacks begin or are switched, signal returns, linkage stubs.
 */
typedef struct {
	uint64_t start;
	uint64_t end;
	UnwindRow row; /* without its address */
} Landmark;

/* Owned by the module. Where two overlap, the later one holds. */
const GArray *frame_landmarks(Module *module);
