/* The keys that are most worth pressing in the state at hand, which come before a view's usual hints. */
#pragma once

#include "tui/core/view.h"

#define NEXT_STEPS_MAX 6

/* Fills in the hints, best first, and ends them with one that has no command. */
void next_steps_list(const Console *console, Hint steps[NEXT_STEPS_MAX + 1]);
