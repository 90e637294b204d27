/* Says in a word what a blocked stack waits for. */
#pragma once

#include "engine/results/store.h"

/* Such as "futex" or "disk", or else the system call's name; NULL if the kernel's frames do not tell. */
const char *wait_kind(const Path *path);
