/* Lists the calls that a function makes, with the instructions at which each can be seen to begin and end. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/processor/processor.h"

/* A value that registers give at one instruction. Without a base, the offset is an address in the file. */
typedef struct {
	bool is_known;
	bool in_memory; /* at the sum */
	Sum sum;
} Formula;

typedef struct {
	Instruction instruction; /* it must not be probed if it has a hazard */
	bool is_tail;

	/* One of these three says where it goes. */
	uint64_t target;
	const char *symbol; /* through the linkage table; owned by the module */
	Formula pointer;

	Formula frame_address; /* the calling function's; not needed for a tail call */
	bool never_returns;    /* no code follows it */
	uint64_t back;         /* a safe instruction that runs soon after it returns; 0 if there is none */
	int16_t back_offset;   /* from the stack pointer there to the one that the callee was entered with */
} CallSite;

/* CallSites by address, those of cold parts included. NULL if the function cannot be decoded. */
GArray *calls_list(Module *module, uint64_t entry, GError **error);

/* The uint64_t return addresses of what look like the module's direct calls of a function. */
GArray *calls_list_returns_from(Module *module, uint64_t entry);
/* The call that returns to an address; false if none is known to. */
bool calls_find_returning_to(Module *module, uint64_t return_address, CallSite *call);

/* The function that the linkage stub at an address leads to, owned by the module; NULL if it is no stub. */
const char *calls_stub_symbol(Module *module, uint64_t address);
