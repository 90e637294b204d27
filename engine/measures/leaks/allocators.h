/* Finds the allocator functions that a file defines, and the instructions that stand for their calls. */
#pragma once

#include "bpf/shared_profiles.h"
#include "engine/attach/placement.h"
#include "engine/attach/site_table.h"

/*
 * SiteUses with a union heap_hook at each entry, and as their origin the function's name as the linker knows
 * it. None if the file is no allocator. NULL, with an error, if one of its ways to free a block cannot be
 * watched. Functions whose blocks may go unseen are added to `unseen`.
 */
GArray *allocators_find_uses(Placement *placement, Store *store, Image *image, GPtrArray *unseen,
                             GError **error);
