/* Folded stacks: one line for each chain of functions, outermost first, with its weight. */
#pragma once

#include "engine/snapshot.h"

#include <stdio.h>

void folded_write(const Snapshot *snapshot, FILE *out);
