/* Whether a spec could be attached to the target, found without attaching anything. */
#pragma once

#include "engine/attach/probe_table.h"

/*
 * SEARCH_FOUND if its points exist, this kernel can probe them, and they have its values. With `is_loaded`, a
 * file must be one of the target's, and not merely somewhere on the machine.
 */
Search fitting_check(const ProbeTable *table, const char *spec_text, bool is_loaded, GError **error);
