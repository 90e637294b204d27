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
} Language;

/*
 * Sets the location of each parameter and result among the Variables, which are in their declared order. For
 * Go, the locations that they come with reveal parameters that are missing from the list.
 */
void convention_locate(GArray *variables, Language language);
