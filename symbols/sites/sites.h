/* Decides which instructions stand for a place, and vets them. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/point.h"
#include "symbols/processor/processor.h"

typedef struct {
	uint64_t address;
	TakenWhen taken_when;
	uint64_t target;           /* within the module; 0 when it goes through the linkage table */
	const char *target_symbol; /* then, the function's name, owned by the module */
	uint64_t slot;             /* and where the loader puts its address, perhaps only on first use */
} Jump;

typedef enum {
	SITE_KEEPS_ARGUMENTS = 1 << 0, /* argument registers and memory are as they were at the place */
	SITE_KEEPS_RETURN = 1 << 1,    /* the return address is where a return probe expects it */
	SITE_MAY_MOVE = 1 << 2,        /* prefer an instruction that the kernel emulates */
	SITE_AVOIDS_CALLS = 1 << 3,    /* the process has a shadow stack, which a probed call would upset */
} SiteNeeds;

typedef struct {
	uint64_t address;
	uint32_t stack_depth; /* how far the stack pointer has dropped since the place */
	bool emulated;
	/* What has changed since the place. With SITE_KEEPS_ARGUMENTS, only on the way past an unsafe
	 * instruction. */
	RegisterSet overwritten;
	bool memory_changed;
	/* Go's stack check, or 0. A pass that takes this branch comes again, and must not be counted. */
	TakenWhen retried_when;
	GArray *repeats; /* Jumps that reach the site again in the same call, to be discounted; or NULL */
} Site;

/* An instruction that is safe to probe and runs once each time the place is reached. */
bool site_choose(Module *module, const Place *place, SiteNeeds needs, Site *site, GError **error);
void site_clear(Site *site);

/* Whether an instruction is known to start at this address. */
bool site_is_boundary(Module *module, uint64_t address);
/* Whether a probe on the instruction there needs no single step. */
bool site_is_emulated(Module *module, uint64_t address);
/* Whether nameless code may be a function of its own: it is no linkage stub, and no fragment with a frame.
 */
bool site_is_entry(Module *module, uint64_t start);
