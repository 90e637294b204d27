/* The functions by which programs get blocks from an allocator and give them back, as tables. */
#pragma once

#include "bpf/shared_profiles.h"
#include "symbols/module/module.h"

/* Its arguments are counted from 1, and 0 is none. */
typedef struct {
	const char *symbol;
	int size;
	int count;
	int block;             /* to be freed; if it is the `result` too, it points to that block */
	int result;            /* where the new block is stored, if it is not returned */
	int buffer;            /* the caller's own; only without one is a block allocated */
	enum heap_roles roles; /* those that its arguments do not tell */
} HeapFunction;

/* Each function may exist under each prefix with each suffix. The three lists end with an empty entry. */
typedef struct {
	const HeapFunction *functions;
	const char *const *prefixes;
	const char *const *suffixes;
	bool (*applies_to)(Module *module); /* NULL for every file */
} HeapInterface;

/* Ends with an empty entry. */
extern const HeapInterface HEAP_INTERFACES[];
