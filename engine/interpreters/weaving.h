/*
 * Puts a stack's interpreted frames where they belong among its native ones.
 *
 * Each run of them goes at the native call of the interpreter's loop that ran it, and runs and calls must be
 * equally many.
 */
#pragma once

#include "engine/interpreters/interpreters.h"

/*
 * Appends the stack's user frames, from `first` on, to an array of words. Unless `keeps_native`, the
 * interpreter's own are left out wherever interpreted ones stand for them. Returns why the result is
 * incomplete, or NULL.
 */
const char *weave_frames(Interpreters *interpreters, const struct stack_record *stack, uint32_t first,
                         bool keeps_native, GArray *words);

/* The same, given the role of each native frame, by its index in the stack. */
const char *weave_by_roles(const NativeRole *roles, const struct stack_record *stack, uint32_t first,
                           bool keeps_native, GArray *words);

/* How many of its frames are not interpreted. They come first. */
uint32_t stack_native_depth(const struct stack_record *stack);
