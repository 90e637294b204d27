/* Tells the user's own code from the libraries and wrappers between it and an allocator. */
#pragma once

#include "engine/results/snapshot.h"

/* The index of the innermost frame that the user is likely to have written; 0 if the path is empty. */
uint32_t path_first_own_frame(const Path *path, const Target *target);
