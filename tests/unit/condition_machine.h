/* Compiles conditions on made-up variables, and runs them with the kernel side's own code. */
#pragma once

#include "symbols/values/values.h"
#include "tests/support/formula.h"

/*
 * The variables are those of the fixture `judged`, and: `colour`, an enum of RED and EINVAL (7); `letter`, a
 * char; `other`, a string; and arg9, which has no type. The first three are `small`, `byte` and "ab" in a
 * run.
 */
ValuePlan *machine_plan(const char *condition, GError **error);
/* *is_kept_open says whether the call got past its entry. */
Truth machine_run(const ValuePlan *plan, const JudgedCall *call, bool *is_kept_open);
