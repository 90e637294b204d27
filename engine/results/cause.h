/* Finds where most of an explained call's time went. */
#pragma once

#include "engine/results/explanation.h"

typedef enum {
	CAUSE_RUNNING,
	CAUSE_WAITING,
	CAUSE_BLOCKED,
	CAUSE_UNSPLIT,
} CauseKind;

typedef struct {
	CauseKind kind;
	uint64_t ns;
	const Slice *slice; /* the longest of the waits that make it up; or NULL */
	const Frame
		*under;    /* the innermost function that most of those, or of the samples, lie beneath; or NULL */
	guint samples; /* of running time: how many lie beneath that function, and how many there are */
	guint all_samples;
} Cause;

Cause explanation_cause(const Explanation *explanation);
/* Of pointers to Slices; a sum only if there is nothing else, and NULL if there are none. */
const Slice *slices_longest(const GPtrArray *slices);
