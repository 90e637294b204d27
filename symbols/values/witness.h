/* What the debug information says of where a function's parameters are at its entry. */
#pragma once

#include "symbols/values/habits.h"
#include "symbols/values/prologue.h"

/* Follows the start of `where->function`, using the line table to tell where its prologue ends. */
Prologue *witness_prologue(const Whereabouts *where);

/* A parameter's first location, traced back to the entry. */
Origin witness_parameter(const Whereabouts *where, Prologue *prologue, const Habits *habits,
                         Dwarf_Die *parameter, Type *type);
