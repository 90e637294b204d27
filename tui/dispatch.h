/* Decides what a key or a click means just now. */
#pragma once

#include "tui/screen/keys.h"
#include "tui/state.h"

void dispatch_input(Console *console, const Input *input);
