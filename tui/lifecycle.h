/* What the console does before its first screen and after its last. */
#pragma once

#include "tui/core/state.h"
#include "tui/options.h"
#include "tui/status.h"

/* Applies the config and the options, and starts the engine unless saved results are viewed. */
void lifecycle_begin(Console *console, const Options *options);
/* Once the terminal has been given back: saves the session and removes the probes, which can take a while. */
ExitStatus lifecycle_end(Console *console, const Options *options);
