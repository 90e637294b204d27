/* Compares a report's leaks with what a heap fixture says that it left. */
#pragma once

#include "tests/support/support.h"

/* The blocks and bytes of each function in the `left` lines of the output; nothing else may be in its name.
 */
void assert_leaks_as_told(const json_t *report, const char *output);
/* Traces a fixture that is ready from there to its end, checks its leaks, and gives the report. */
json_t *check_leaks_of(Child *fixture);
