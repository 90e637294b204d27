/* Decides whether a request adds to a probe that its point has already, or gets a further one. */
#pragma once

#include "engine/results/snapshot.h"
#include "symbols/spec/spec.h"

/* What tells one probe of a point from another. Each is NULL if the spec is silent about it. */
typedef struct {
	const char *condition;
	const char *by;
	const char *hist_value;
} Question;

/* It borrows from the spec, which may be NULL. */
Question question_of(const Spec *spec, Measures measures);
bool questions_are_equal(Question a, Question b);
/* One probe can answer both if either names only the point, or if they differ only where one is silent. */
bool questions_can_share(Question a, Question b);
/* The id of a further probe on a point. The caller frees it. */
char *question_spell_id(const char *point_spec, Question question);
