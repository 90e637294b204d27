/* Finds the addresses that code puts in registers or memory, without decoding it. */
#pragma once

#include "symbols/processor/processor.h"

/*
 * Reports each of them, and whatever else merely looks like one. `is_fixed`: the file is loaded at its own
 * addresses, which can then be constants. False if this processor's ways of making one are not searched for.
 */
bool processor_scan_references(const uint8_t *bytes, size_t length, uint64_t address, bool is_fixed,
                               JumpFound *found, void *context);
