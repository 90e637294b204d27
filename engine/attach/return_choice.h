/*
 * Chooses how a probe sees a function return. Exit sites are always right, and serve until the function is
 * busy. A busy one's returns are then seen in its callers, if they are all known. A return probe is the last
 * choice.
 *
 * The callers serve only while the entry has seen no other sort of call. A return probe misses the calls that
 * were already running, so for events the exits are probed too, until one of them has seen BUSY_RETURNS.
 */
#pragma once

#include "engine/attach/returns.h"
#include "symbols/values/values.h"

typedef struct {
	Placement *placement;
	SiteTable *sites;
	Image *image;
	uint64_t function;
	const Site *entry;
	const ValuePlan *plan;  /* or NULL */
	bool for_running_calls; /* those that began before the probe must be seen too */
} ReturnRequest;

typedef struct {
	ReturnWatch watch;
	guint callers; /* in which it is seen */
	bool has_missed_calls;
	/* What the entry's use is to have besides its own. */
	uint32_t roles;
	uint32_t hook_flags;
} ReturnChoice;

/* Appends to `uses`. */
bool returns_choose(const ReturnRequest *request, GArray *uses, ReturnChoice *choice, GError **error);
