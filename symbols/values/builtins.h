/* The values that every point has, such as `pid` and `caller`. */
#pragma once

#include "symbols/values/scope.h"

/* False if no built-in value has that name. One that the point cannot give has an unreadable location. */
bool builtin_find(const ValueScope *scope, const char *name, Variable *variable);
