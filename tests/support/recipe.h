/* Runs the commands of docs/recipes.md exactly as they are written. */
#pragma once

#include "tests/support/child.h"

/* Starts those under a heading in the scratch folder, with `pid`, which may be 0, as $PID. */
Child *recipe_start(const char *heading, pid_t pid);
/* Runs them to their end, which must be a success, and gives their output. */
const char *recipe_output(const char *heading, pid_t pid);
