/* Adds up saved results. These change snapshots, so they are only for ones that nobody else has seen yet. */
#pragma once

#include "engine/results/snapshot.h"

/* Both must have the same store. What `more` holds is taken or copied, and it is fit only to be released. */
void results_merge(Snapshot *sum, Snapshot *more);
/* Unless they have that warning already. */
void results_add_warning(Snapshot *results, const char *text);

/* Leave one Stack for each path, one Bucket for each range, or one Call for each site and callee, in their
 * fixed order. They take NULL. */
void stacks_coalesce(GArray *stacks);
void buckets_coalesce(GArray *buckets);
void calls_coalesce(GArray *calls);
