/*
 * Pauses a command while the loader sets up its files, for the few probes that can be linked only then. It is
 * let go before any code of its own makes a system call.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Called while the command is stopped, each time it has protected some memory. True lets it go. */
typedef bool LoaderStep(void *data, uint32_t pid);

/* For a child that is about to exec. If this succeeds and the exec does, the same thread must follow it. */
bool loader_seize(uint32_t pid);
void loader_follow(uint32_t pid, LoaderStep *step, void *data);
