/* Names the functions that a module reaches through its linkage tables (PLT and GOT). */
#pragma once

#include "symbols/module/module.h"

/* The function whose address the loader puts in a slot, owned by the module; NULL if it is no such slot. */
const char *linkage_slot_symbol(Module *module, uint64_t slot);

/* The slot that the stub at an address jumps through; 0 if that is no stub. */
uint64_t linkage_stub_slot(Module *module, uint64_t address);

/* The module's slot for a symbol; 0 if it has none. */
uint64_t linkage_find_slot(Module *module, const char *symbol);
/* The same, but only a slot that is filled when the file is loaded, and not at the first call. */
uint64_t linkage_find_eager_slot(Module *module, const char *symbol);
/* Its slot for what one of its own resolvers returns; 0 if it has none. */
uint64_t linkage_resolver_slot(Module *module, uint64_t resolver);
