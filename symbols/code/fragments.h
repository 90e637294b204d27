/*
 * Tells functions from fragments. Compilers and BOLT move blocks of a function elsewhere, and give each such
 * fragment a call-frame record and a symbol of its own. Once the symbols are stripped, a fragment that has no
 * frame looks like a function.
 */
#pragma once

#include "symbols/dwarf/scopes.h"
#include "symbols/module/module.h"
#include "symbols/processor/processor.h"

/* Whether code is a fragment for certain: by its name or, without one, by the frame that it starts with. */
bool fragment_is_certain(Module *module, const CodeRange *range);

/* Whether its name makes it a fragment of the same function as the code at an address. */
bool fragment_is_named_after(Module *module, const CodeRange *range, uint64_t address);

/* The uint64_t starts of all such fragments. */
GArray *fragments_named_after(Module *module, uint64_t address);

/*
 * Whether an entry of a jump's switch table may be a case in a fragment. `slot` is the entry's address, or 0
 * for the first entry, and `target` lies in `range`.
 */
bool fragment_may_hold_case(Module *module, const CodeRange *range, uint64_t jump, uint64_t slot,
                            uint64_t target);

typedef enum {
	START_OF_NOTHING, /* or of what is a fragment for certain */
	START_OF_EITHER,  /* it has no name and no frame, and nothing calls it */
	START_OF_FUNCTION,
} Start;

Start fragment_or_function_at(Module *module, uint64_t address);

/* Whether one lies right behind the function at an address, as it does when every block is a fragment. */
bool nameless_fragment_follows(Module *module, uint64_t address);

/* Whether a function goes on past the last instruction of a symbol or a record. */
bool code_runs_on(Module *module, const Instruction *last, bool may_not_return);

/* Where a function of the debug information is entered, which need not be the first of its ranges. */
bool function_entry_of(Module *module, Dwarf_Die *function, uint64_t *entry);
