/* Finds the ways out of a function. */
#pragma once

#include "symbols/sites/sites.h"

/* The ways out of the function that starts at an address, its fragments included. All are vetted. */
typedef struct {
	GArray *returns; /* uint64_t addresses, at which the stack is as it was at entry */
	/*
	 * Jump. Where it runs on into another function, this is its last instruction. If that cannot stand for
	 * the way there, the address is 0, and the function's entry site must.
	 */
	GArray *tail_jumps;
	GArray *inner_jumps; /* Jump, to code that is counted as its own here, but may pass for a function */
	bool has_unseen;     /* it may also leave by a way that cannot be followed or probed */
} Exits;

bool exits_find(Module *module, uint64_t entry, Exits *exits, GError **error);
void exits_clear(Exits *exits);

/* Whether the kernel may swap this function's return address without any effect on the program. */
bool exits_allow_return_probe(Module *module, uint64_t entry);
