/* Has tests/fixtures/fragments/main.cc split in each way that there is, and checks that its calls are still
 * timed. */
#pragma once

#include <stdbool.h>

/* Each gives the path of a program. `flags` are further ones for the compiler. */
const char *split_into_blocks(const char *clang, const char *const *flags);
const char *split_by_profile(const char *clang, const char *profdata);
const char *split_by_bolt(void);

void assert_fragments_timed(const char *program, bool has_symbols);
/* With its symbols and without them. */
void assert_split_functions_timed(const char *program);
