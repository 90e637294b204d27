/* The interactive console. */
#pragma once

#include "tui/options.h"

/* Takes over the terminal until the user quits. Returns the exit status. */
int console_run(const Options *options);
