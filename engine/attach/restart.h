/* Has single probes begin their figures afresh, while all others keep theirs. */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/client/notices.h"

/* Takes ProbeChanges that have been made, and makes them again on new probes that replace theirs. */
void restart_probes(ProbeTable *table, Notices *notices, const GArray *changes);
