#pragma once

#include <stdint.h>

/* A descriptor that is readable once the process has ended; -1, with errno, on failure. */
int process_end_open(uint32_t pid);
