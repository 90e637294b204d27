/* Debug information never says where a result is, so the convention's answer is checked against the code. */
#pragma once

#include "symbols/values/habits.h"

/* What the function's parameters and first instructions have shown. */
typedef struct {
	bool is_disputed;               /* some parameter is not where the convention puts it */
	bool is_address_confirmed;      /* the parameters show whether an address for the result comes first */
	RegisterSet unexplained_stores; /* it stores through these, though no parameter arrives in them */
} ResultEvidence;

/* Makes a result that has the convention's location unreadable, unless that location can be relied on. */
void result_check(Variable *result, const Whereabouts *where, const Habits *habits,
                  const ResultEvidence *evidence);
/* Locates what tells whether a Rust function's Result is a failure, if that can be known. */
void result_locate_outcome(Variable *result, const Whereabouts *where, const Habits *habits);
