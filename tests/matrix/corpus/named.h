/* The values that probetop shows only when they are asked for. */
#pragma once

#include "tests/matrix/corpus/corpus.h"

/* probetop reads no more for one probe. */
#define NAMED_MAX 16

typedef struct {
	const char *name;
	const Type *type;
	uint64_t seeds[CALLS_MAX];
} Named;

/* Fills in `named` and gives their number. */
typedef int NameValues(const Function *function, Named named[NAMED_MAX]);

/* The members of its parameters and its result, which take debug information. */
NameValues name_members;
/* arg0 and so on, as far as the calling convention says what they are without any. */
NameValues name_registers;
