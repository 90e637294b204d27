/* Where functions start and end according to call-frame records, which stripping leaves in place. */
#pragma once

#include "symbols/module.h"

/* An Extent for each record in .eh_frame and .debug_frame, by address. May be empty. */
GArray *extents_read(Module *module);

/* How many elements of a sorted array start at or before an address. Each must begin with its uint64_t start.
 */
size_t extents_count_up_to(GArray *sorted, uint64_t address);
/* Orders such elements. */
int extents_compare(const void *left, const void *right);
