/* Decides what a key or a click means just now. */
#pragma once

#include "tui/core/state.h"
#include "tui/screen/keys.h"

void dispatch_input(Console *console, const Input *input);
