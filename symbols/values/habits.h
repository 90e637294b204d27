/* What is known of how far a function keeps to a calling convention: from its language, compiler and symbol.
 */
#pragma once

#include "symbols/values/convention.h"
#include "symbols/values/dwarf_locations.h"

typedef enum {
	COMPILER_OTHER,
	COMPILER_GCC,
	COMPILER_LLVM, /* which drops unused arguments and results of local functions, and keeps their names */
	COMPILER_GO,
} Compiler;

typedef struct {
	Language language;
	Compiler compiler;
	bool is_clone;
	bool is_local;
	bool is_optimised;
	bool has_prototype;      /* without one, C passes a float as a double */
	bool has_own_convention; /* the debug information says that it is not called in the normal way */
	bool has_own_registers;  /* and names a convention, which may pass arguments in any register */
	bool returns_numbers;    /* in the register that C returns them in */
	bool returns_pointers;   /* likewise */
} Habits;

/* Of `where->function`, whose parameters are these Dwarf_Dies. */
Habits habits_of(const Whereabouts *where, const Place *place, const GArray *parameters);

/* Of any place in it; only the language and the compiler are filled in. */
Habits habits_inside(const Whereabouts *where);

/* The language of code that has no description of its parameters. C, where nothing tells. */
Language language_at(Module *module, uint64_t address);
