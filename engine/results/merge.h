/* Adds up saved results. These change snapshots, so they are only for ones that nobody else has seen yet. */
#pragma once

#include "engine/results/snapshot.h"

/*
 * Both must have the same store. Runs that know their wall-clock time are put on one clock. What `more` holds
 * is taken or copied, and it is fit only to be released.
 */
void results_merge(Snapshot *sum, Snapshot *more);
/* Gives each host its own hits and stacks, as grouping by process does for each process. */
bool results_group_by_host(Snapshot *results, GError **error);
/* Unless they have that warning already. */
void results_add_warning(Snapshot *results, const char *text);
