/* Finds the type that a cast names. */
#pragma once

#include "symbols/values/scope.h"

/* From what is between the brackets. If there is none, *complaint is a sentence that the caller frees. */
Type *cast_find_type(const ValueScope *scope, const char *spelling, char **complaint);
