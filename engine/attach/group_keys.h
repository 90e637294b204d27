/* Spells the key of a group from the values that were fetched for it. */
#pragma once

#include "engine/results/store.h"
#include "symbols/values/values.h"

/* The plan's value at a place of its key, from 0; NULL past the last. */
const Value *group_key_value(const ValuePlan *plan, guint place);
/* Both take a Fetched for each place. The caller frees the JSON; it is NULL if a value could not be read. */
char *group_key_json(const ValuePlan *plan, const Fetched *fetched);
const GroupKey *group_key_store(Store *store, const ValuePlan *plan, const Fetched *fetched);
