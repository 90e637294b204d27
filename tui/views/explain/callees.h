/* Chooses the functions that are recorded beneath explained calls. */
#pragma once

#include "tui/core/state.h"

/* Asks whether to record all that a function calls, once the engine has found what that is. */
bool callees_offer(Console *console, const char *spec, GError **error);
/* Records none from now on. */
void callees_stop(Console *console);
