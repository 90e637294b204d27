/*
 * Decides where a function's parameters and result are. There are two witnesses, the calling convention and
 * the debug information; where they disagree and neither can be preferred, the value is unreadable.
 *
 * A parameter's first location may start after endbr64, bti, padding or the whole prologue, so it is traced
 * back to the entry. Where a type leaves the convention open (unnamed bit-fields, __int128, constrained copy
 * constructors), the debug information decides, and later parameters follow the convention if both witnesses
 * agree on one of them. Where only the convention has a place, it is used; with clang and Rust, only if the
 * code shows that callers pass the value.
 *
 * Each function has its own language, so the C functions of a cgo program follow C's convention. A function
 * that clang or BOLT has split keeps its values.
 */
#pragma once

#include "symbols/values/habits.h"

/* Locates the parameters and results among the scope's variables. `dies` has a Dwarf_Die for each parameter.
 */
void parameters_locate(ValueScope *scope, const Whereabouts *where, const Habits *habits, const GArray *dies);
