/* Finishes the stacks that the kernel side could not walk, from the copies that it sends. */
#pragma once

#include "engine/interpreters/interpreters.h"
#include "engine/target/spaces.h"

/* Starts taking in the mappings that the kernel side reports ahead of a copy. */
void copies_listen(Programs *programs, Spaces *spaces);

typedef struct {
	Images *images;
	Spaces *spaces;
	const Interpreters *interpreters;
} CopyTools;

/* Appends the user frames to `stack`, says there how they end, and teaches the kernel side what it lacked. */
void copies_unwind(const CopyTools *tools, const struct copy_record *copy, const GQueue *side_copies,
                   struct stack_record *stack);
