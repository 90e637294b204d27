/* Where functions start and end according to call-frame records, which stripping leaves in place. */
#pragma once

#include "symbols/module/module.h"

/* An Extent for each record in .eh_frame and .debug_frame, by address. May be empty. */
GArray *extents_read(Module *module);

/* A call-frame record of the file itself. One in a separate debug file may describe another build. */
typedef struct {
	uint64_t start;
	uint64_t end;
	uint64_t handlers; /* the address of its table of exception handlers; 0 if it has none */
	bool is_loaded;    /* it is in .eh_frame */
} FrameRecord;

/* By address. Owned by the module. */
GArray *extents_own_records(Module *module);
/* The one that covers an address; NULL if none does. */
const FrameRecord *extents_record_at(Module *module, uint64_t address);

/* How many elements of a sorted array start at or before an address. Each must begin with its uint64_t start.
 */
size_t extents_count_up_to(GArray *sorted, uint64_t address);
/* Orders such elements. */
int extents_compare(const void *left, const void *right);
