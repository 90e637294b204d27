/* Works out from their types where a function's parameters are at its entry, and its results at its return.
 */
#pragma once

#include "symbols/values/scope.h"

#define UNKNOWN_CONVENTION "passed in a way that is not known"

typedef enum {
	LANGUAGE_C, /* and C++ */
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_GO_ASSEMBLY, /* all on the stack */
	LANGUAGE_OTHER,       /* its convention is not known, so C's is only a guess */
} Language;

/*
 * Sets the location of each parameter and result among the Variables, which are in their declared order. For
 * Go, the locations that they come with reveal parameters that are missing from the list. Returns what the
 * parameters have taken.
 */
PassingState convention_locate(GArray *variables, Language language);

/* What the description of a type leaves open about how C and C++ pass it. */
typedef enum {
	DOUBT_NONE = 0,
	DOUBT_ADDRESS = 1 << 0,   /* whether it goes by value or by its address */
	DOUBT_REGISTERS = 1 << 1, /* which it takes: compilers differ, or it has members that are not described */
} Doubt;

Doubt convention_doubt(Type *type);
/* Whether C and C++ pass an address in place of an argument of this type. */
bool convention_passes_address(Type *type);
/* Its scalar fields, in order. */
Shape convention_shape(Type *type);
