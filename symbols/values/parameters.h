/*
 * Decides where a function's parameters and result are. There are two witnesses, the calling convention and
 * the debug information; where they disagree and neither can be preferred, the value is unreadable.
 */
#pragma once

#include "symbols/values/habits.h"

/* Locates the parameters and results among the scope's variables. `dies` has a Dwarf_Die for each parameter.
 */
void parameters_locate(ValueScope *scope, const Whereabouts *where, const Habits *habits, const GArray *dies);
