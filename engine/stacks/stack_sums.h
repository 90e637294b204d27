/* Adds up figures by path, and turns them into a snapshot's Stacks. */
#pragma once

#include "engine/results/snapshot.h"

/* Path -> Stack. */
typedef GHashTable StackSums;

StackSums *stack_sums_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackSums, g_hash_table_unref)

/* Adds the count and the weight to its path's, and keeps the greater age. */
void stack_sums_add(StackSums *sums, const Stack *stack);
/* The Stacks in their fixed order, with what each gained since `former`, which may be NULL. */
GArray *stack_sums_list(StackSums *sums, const GArray *former);
