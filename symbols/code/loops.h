/* Finds out whether a probe on an instruction could be hit many times in one call. */
#pragma once

#include "symbols/code/body.h"

typedef enum {
	LOOP_WITHOUT_CALLS, /* and without switches: it goes round freely */
	LOOP_OF_ANY_SORT,
} LoopKind;

/* Whether the code can come round to a step again by such a loop. */
bool loop_passes(const Body *body, const Step *start, LoopKind kind);
