/* Switches the measures of the whole target. */
#pragma once

#include "tui/core/state.h"

/* The whole of a command such as `profile`: "on", "off", a profile's rate, or "" for the other state. */
bool profile_switch(Console *console, ProfileKind kind, const char *argument, bool *on, GError **error);
