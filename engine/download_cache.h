/* Under sudo, debuginfod's cache is written as the invoking user if it is in their folders, and otherwise as
 * root. */
#pragma once

/* Call once, before any thread is started. */
void download_cache_guard(void);
