/* What the kernel side's stack ids stand for. Stacks are named only when they are asked for. */
#pragma once

#include "engine/programs/programs.h"
#include "engine/stacks/copies.h"
#include "engine/stacks/namer.h"

typedef struct StackTable StackTable;
typedef struct KnownStack KnownStack;

/* Takes over the namer. */
StackTable *stack_table_new(Programs *programs, CopyTools tools, Store *store, Namer *namer);
void stack_table_free(StackTable *table);

/* Call after each refresh. Once there are many, stacks that have not been used for several are forgotten. */
void stack_table_age(StackTable *table);

/* NULL if its record has not arrived. Each of these four functions counts as a use of the stack. */
KnownStack *stack_table_find(const StackTable *table, uint64_t id);
/* The same for an id that will not be used again, if it is a copy's. */
KnownStack *stack_table_take(StackTable *table, uint64_t id);

/* A CPU sample waits for no file. Until its files have been read, its path is a draft with addresses in it.
 */
const Path *stack_table_path(StackTable *table, KnownStack *stack);
/* The same, but it reads those files now. */
const Path *stack_table_final_path(StackTable *table, KnownStack *stack);
/* All zeros unless it is a waker's. */
const struct wake_up *known_stack_wake_up(const KnownStack *stack);
/*
 * Names what can be named of the drafts by now or, with `to_the_end`, all of them. Gives a table from each
 * Path that has changed to its successor.
 */
GHashTable *stack_table_revise(StackTable *table, bool to_the_end);
/* Its keys are the paths that a revision may yet replace. Until the next one. */
GHashTable *stack_table_drafts(const StackTable *table);
bool stack_table_awaits_names(const StackTable *table);
/*
 * The path up to a probe's function; `probe` may be NULL. The probed instruction can belong to something that
 * is inlined at the function's start.
 */
const Path *stack_table_probe_path(StackTable *table, KnownStack *stack, const Probe *probe);
