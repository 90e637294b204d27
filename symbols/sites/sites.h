/*
 * Decides which instructions stand for a place, and vets them.
 *
 * A site may lie past its place, on the first instruction that the kernel emulates. No jump, switch table or
 * pointer in the file may lead to the instructions in between, the stack pointer's change must be known, and
 * the link register must keep the return address. An inlined instance's site moves by one instruction at
 * most.
 *
 * Go's stack check runs again when the stack has grown, so the site is the check's branch, and a pass that
 * takes it is ignored; a site that may not move lies just after the check. On arm64 it also stays off the
 * instructions that build an operand in x27, which run again after a preemption.
 *
 * Debian's 6.1 and 6.12 take some VEX, EVEX and XOP instructions for jumps and skip them. On arm64, new
 * kernels refuse literal loads, and old ones simulate them with an unchecked read of user memory. So none of
 * these is ever a site.
 */
#pragma once

#include "symbols/code/trail.h"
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
	SITE_KEEPS_ARGUMENTS = 1 << 0, /* all are in registers, memory is unchanged, and nothing can fault */
	SITE_KEEPS_RETURN = 1 << 1,    /* the return address is where a return probe expects it */
	SITE_MAY_MOVE = 1 << 2,        /* prefer an instruction that the kernel emulates */
	SITE_AVOIDS_CALLS = 1 << 3,    /* the process has a shadow stack, which a probed call would upset */
} SiteNeeds;

typedef struct {
	uint64_t address;
	uint32_t stack_depth; /* how far the stack pointer has dropped since the place */
	bool emulated;
	/* What has happened since the place. */
	RegisterSet overwritten;
	Content copies[REGISTER_COUNT]; /* of each of those; see site_find_value() */
	bool memory_changed;
	bool may_fault; /* so that a call could crash, or wait for a page, before it gets here */
	/* Go's stack check, or 0. A pass that takes this branch comes again, and must not be counted. */
	TakenWhen retried_when;
	GArray *repeats; /* Jumps that reach the site again in the same call, to be discounted; or NULL */
} Site;

/* An instruction that is safe to probe and runs once each time the place is reached. */
bool site_choose(Module *module, const Place *place, SiteNeeds needs, Site *site, GError **error);
void site_clear(Site *site);

/* Where the value that a register had at the place is at the site, or as much of it as is left. */
Content site_find_value(const Site *site, int number);
/* Whether it meets SITE_KEEPS_ARGUMENTS. */
bool site_keeps_arguments(Module *module, const Place *place, const Site *site);
/* The register that holds exactly that value there; or NO_REGISTER. */
int site_find_register(const Site *site, int number);

/* Whether an instruction is known to start at this address. */
bool site_is_boundary(Module *module, uint64_t address);
/* Whether a probe on the instruction there needs no single step. */
bool site_is_emulated(Module *module, uint64_t address);
/* Whether nameless code may be a function of its own: it is no linkage stub, and no fragment with a frame.
 */
bool site_is_entry(Module *module, uint64_t start);
