/* Gives the kernel side the recipes for a probe's values, and turns what it fetched into events. */
#pragma once

#include "engine/attach/value_names.h"

typedef struct Plans Plans;

Plans *plans_new(Programs *programs, Spaces *spaces, Interpreters *interpreters, Store *store);
void plans_free(Plans *plans);

/* Sets *id, for a hook: 0 if the plan is NULL or empty. The same plan for the same point keeps its id. */
bool plans_add(Plans *plans, const Point *point, ValuePlan *plan, uint16_t *id, GError **error);

/* For a Fetched that is no part of an event. It lasts until the next plans_decode(). */
ValueNamer *plans_namer(Plans *plans);

ValueNames *plans_value_names(const Plans *plans);
/* The event's arguments and result last until the next call. */
void plans_decode(Plans *plans, const Probe *probe, const struct event_record *record, Event *event);

/* The key of a group that the kernel side has counted. `strings` has those of its values that are. */
const GroupKey *plans_group_key(Plans *plans, const struct group *group, const char *const *strings);
bool plans_key_is_string(const Plans *plans, uint64_t id, uint64_t place);

/* Whether a plan, which may be NULL, has tests that are decided at entry, at the return, or on the duration.
 */
bool plan_tests_entry(const ValuePlan *plan);
bool plan_tests_return(const ValuePlan *plan);
bool plan_tests_duration(const ValuePlan *plan);
/* Whether it has in() or `caller`. */
bool plan_asks_for_frames(const ValuePlan *plan);
void plan_compile(const ValuePlan *plan, struct plan *out);
/* The fetches of `out` must have been compiled. */
void plan_compile_condition(const ValuePlan *plan, struct plan *out);
bool plan_has_strings(const ValuePlan *plan);
