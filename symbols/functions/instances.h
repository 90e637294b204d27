/* Finds the places where functions are entered that no symbol marks: inlined instances, above all. */
#pragma once

#include "symbols/functions/functions.h"
#include "symbols/point.h"

typedef struct {
	Dwarf_Die die;
	uint64_t entry;
	bool is_call; /* false for a part of a function that was split off and inlined back */
} Instance;

/* The Instances within an out-of-line function, each before those inside it. */
GArray *instances_within(Module *module, Dwarf_Die *function);

typedef struct {
	const Function *function;
	Dwarf_Die die; /* of one of them, for the signature */
	GArray *places;
} Instances;

/* Maps each Function that has such places to its Instances. NULL once *cancelled is set. */
GHashTable *instances_find(Module *module, const _Atomic bool *cancelled);
