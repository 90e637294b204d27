/*
 * On x86-64 before Linux 7.2, a probe on a call leaves a process's shadow stack out of step, and the process
 * is killed when the callee returns. Return probes did the same before 6.11.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the text of /proc/PID/status and a kernel's release. */
bool shadow_stack_bars_calls(const char *status, const char *release);

/* Whether a running process is in that danger. */
bool shadow_stack_endangers(uint32_t thread);
/* Whether any process on this machine could be. */
bool shadow_stacks_are_possible(void);
/* Whether a command that probetop starts would be, since the environment asks the C library for one. */
bool shadow_stacks_are_requested(void);
