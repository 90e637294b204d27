/* What loading does to a file's code and data, as far as it concerns probes. */
#pragma once

#include "symbols/module/module.h"

/* Whether the loader writes an address into any of these bytes of code: a text relocation. */
bool loading_relocates(Module *module, uint64_t start, uint64_t end);
bool loading_has_text_relocations(Module *module);

/* Whether the segment at an address is mapped writable. */
bool loading_leaves_writable(Module *module, uint64_t address);

/*
 * Whether an earlier writable segment maps the same page of the file as this address does. lld and mold lay
 * out the data that is made read-only after relocation in that way.
 */
bool loading_maps_page_twice(Module *module, uint64_t address);

/* The uint64_t load biases that a file would have if `start` were where one of its segments maps `offset`. */
GArray *loading_list_biases(Module *module, uint64_t start, uint64_t offset);
