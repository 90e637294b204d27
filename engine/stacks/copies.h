/* Finishes the stacks that the kernel side could not walk, from the copies that it sends. */
#pragma once

#include "engine/tracer.h"

/* Starts taking in the mappings that the kernel side reports ahead of a copy. */
void copies_listen(Tracer *tracer);

/* Appends the user frames to `stack`, says there how they end, and teaches the kernel side what it lacked. */
void copies_unwind(Tracer *tracer, const struct copy_record *copy, const GQueue *side_copies,
                   struct stack_record *stack);
