/* Switches the measures of the whole target. */
#pragma once

#include "tui/state.h"

/* The whole of a command such as `profile`: "on", "off", a profile's rate, or "" for the other state. */
bool survey_switch(Console *console, SurveyKind kind, const char *argument, bool *on, GError **error);
