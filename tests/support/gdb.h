/* gdb's backtrace, as the independent word on what a stack is. */
#pragma once

#include "tests/support/child.h"

#include <jansson.h>

/* Stops at the first instruction of a function. The target is `-p PID`, or `--args PROGRAM ARG...`. */
Child *gdb_start(const char *function, const char *const *target);
/*
 * Waits for the backtrace, and fails unless a STACK has the same frames: the same names, files and lines
 * wherever gdb knows them. Frames that gdb infers from tail calls are not on the stack.
 */
void assert_stack_agrees(const json_t *stack, Child *gdb);
