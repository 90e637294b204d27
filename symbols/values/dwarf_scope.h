/* Finds the variables at a place in the debug information. */
#pragma once

#include "symbols/values/dwarf_locations.h"
#include "symbols/values/scope.h"

/*
 * `where` has its module and addresses set, is filled in further, and must outlive the scope. False if
 * nothing describes the code.
 */
bool dwarf_scope_fill(ValueScope *scope, Whereabouts *where, const Point *point, const Place *place);
