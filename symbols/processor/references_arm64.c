#include "symbols/processor/references.h"

#include <glib.h>

/* Nothing needs the answer here: it serves to avoid stepped returns, and the kernel emulates arm64's. */
bool processor_scan_references(G_GNUC_UNUSED const uint8_t *bytes, G_GNUC_UNUSED size_t length,
                               G_GNUC_UNUSED uint64_t address, G_GNUC_UNUSED bool is_fixed,
                               G_GNUC_UNUSED JumpFound *found, G_GNUC_UNUSED void *context)
{
	return false;
}
