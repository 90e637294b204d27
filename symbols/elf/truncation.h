/* Reading a mapped file past its end raises SIGBUS, and anybody may truncate a file that libelf has mapped.
 */
#pragma once

/*
 * From now on such a read gives zeros. Any other SIGBUS goes to the handler that was there before. Call it
 * again after installing another handler.
 */
void truncation_guard(void);
