/* What a file says about the choice that an indirect function's resolver makes. No resolver is run here. */
#pragma once

#include "symbols/module/module.h"

/* The uint64_t addresses of the functions that it may choose. Empty if its code does not show them. */
GArray *resolver_candidates(Module *module, uint64_t resolver);

/* Whether one function calls, jumps to or runs into the other, so that one call could hit both. */
bool resolver_candidates_meet(Module *module, uint64_t first, uint64_t second);

/* Where the loader stores the choice in `user`, which may be the module itself; 0 if nowhere. */
uint64_t resolver_slot_in(Module *user, Module *module, uint64_t resolver);

/* The name of another indirect function with the same implementations, owned by the module; or NULL. */
const char *resolver_twin(Module *module, uint64_t resolver);
