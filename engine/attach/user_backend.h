/* Attaches points in user code: functions, lines, addresses and markers. */
#pragma once

#include "engine/attach/backend.h"
#include "engine/attach/placement.h"
#include "engine/attach/site_table.h"

typedef struct {
	Placement *placement;
	Plans *plans;
	Links *links;
	SiteTable *sites;
} UserProbes;

/* It borrows `probes`. */
Backend user_backend(UserProbes *probes);
