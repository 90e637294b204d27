/* The rows that tell the program that times calls what each address is for, and the programs themselves. */
#pragma once

#include "bpf/shared_inside.h"
#include "engine/measures/inside/outline.h"

typedef struct Hooks Hooks;

/* What one level wants of one address. */
typedef struct {
	Code code;
	union inside_hook hook;
	const CallSite *call;      /* for INSIDE_CALL, until the use is reserved */
	uint32_t stack_depth;      /* for INSIDE_ENTER */
	uint32_t entry_distance;   /* likewise */
	TakenWhen taken_when;      /* for INSIDE_REPEAT */
	uint64_t repeated_address; /* likewise */

	/* Set by hooks_reserve(). */
	uint32_t id;
	bool emulated;
} Use;

/* Loads the programs. */
Hooks *hooks_new(Tracer *tracer, GError **error);
void hooks_free(Hooks *hooks);

/* Holds the addresses of these Uses, for the next links_commit(). On failure it holds none. */
bool hooks_reserve(Hooks *hooks, GArray *uses, GError **error);
/*
 * After the commit: switches on one set of reserved uses, and mutes and gives up another, without a gap where
 * they agree. Either may be NULL. Returns why some use could not be switched on, or NULL.
 */
const char *hooks_switch(Hooks *hooks, const GArray *off, const GArray *on);
