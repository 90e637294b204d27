/* What the kernel side's ids of groups stand for. When its table fills, the lightest groups make room. */
#pragma once

#include "engine/attach/plans.h"

typedef struct GroupTable GroupTable;

GroupTable *group_table_new(Programs *programs, Plans *plans);
void group_table_free(GroupTable *table);

/* The key of a group under which so much more has been counted. NULL for the id 0, and for one that is no
 * longer known.
 */
const GroupKey *group_table_find(GroupTable *table, uint64_t id, uint64_t hits);
/* Call after each refresh. */
void group_table_age(GroupTable *table);
