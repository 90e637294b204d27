/* How the screen is arranged and filtered, as the text that a session keeps. */
#pragma once

#include "tui/core/state.h"

/* Text to text. The caller frees it. */
GHashTable *arrangement_capture(Console *console);
/* Ignores what it does not know. Call it once the session's probes are listed. */
void arrangement_restore(Console *console, GHashTable *arrangement);
