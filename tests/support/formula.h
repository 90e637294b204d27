/* Random conditions on the values of the fixture `judged`, and a plain evaluator of them. */
#pragma once

#include "tests/fixtures/judged.h"

#include <glib.h>

typedef enum {
	TRUTH_NO,
	TRUTH_UNKNOWN,
	TRUTH_YES,
} Truth;

typedef struct Formula Formula;

/* It lasts until the test ends. */
const Formula *formula_random(GRand *random);
/* With only the brackets that the manual's order of operators asks for, and spaces here and there. */
const char *formula_text(const Formula *formula);
Truth formula_truth(const Formula *formula, const JudgedCall *call);
/* Whether it is false whatever its tests of the result will say. */
bool formula_fails_at_entry(const Formula *formula, const JudgedCall *call);
