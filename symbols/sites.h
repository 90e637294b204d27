/* Decides which instructions stand for a place and for a function's returns, and vets each of them. */
#pragma once

#include "symbols/module.h"
#include "symbols/point.h"

/*
 * When a jump is taken, as a truth table over the processor's flags. On x86-64 the index is
 * CF | PF << 1 | ZF << 2 | SF << 3 | OF << 4; on arm64 it is NZCV.
 */
typedef uint32_t TakenWhen;
#define TAKEN_ALWAYS UINT32_MAX

typedef struct {
	uint64_t address;
	TakenWhen taken_when;
	uint64_t target;           /* within the module; 0 when it goes through the linkage table */
	const char *target_symbol; /* then, the function's name, owned by the module */
} Jump;

typedef enum {
	SITE_KEEPS_ARGUMENTS = 1 << 0, /* argument registers and memory are as they were at the place */
	SITE_KEEPS_RETURN = 1 << 1,    /* the return address is where a return probe expects it */
	SITE_MAY_MOVE = 1 << 2,        /* prefer an instruction that the kernel emulates */
} SiteNeeds;

typedef struct {
	uint64_t address;
	uint32_t stack_depth; /* how far the stack pointer has dropped since the place */
	bool emulated;
	GArray *repeats; /* Jumps that reach the site again in the same call, to be discounted; or NULL */
} Site;

/* An instruction that is safe to probe and runs once each time the place is reached. */
bool site_choose(Module *module, const Place *place, SiteNeeds needs, Site *site, GError **error);
void site_clear(Site *site);

/* The ways out of the function that starts at an address, its cold parts included. All are vetted. */
typedef struct {
	GArray *returns;    /* uint64_t addresses, at which the stack is as it was at entry */
	GArray *tail_jumps; /* Jump */
	bool has_unseen;    /* it may also leave by a way that cannot be followed or probed */
} Exits;

bool exits_find(Module *module, uint64_t entry, Exits *exits, GError **error);
void exits_clear(Exits *exits);

/* Whether the kernel may swap this function's return address without any effect on the program. */
bool exits_allow_return_probe(Module *module, uint64_t entry);
