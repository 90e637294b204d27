/*
 * Finds the places that are reached once for each call of an inlined function, or each run of a line.
 *
 * gcc leaves a mark in the line table for each copy of an entry, in unrolled loops too. For clang, rustc and
 * Go the places are inferred: see inference.c. Rounds of a loop at the very start of a function are not
 * calls, and a line's further statements, and those of a macro, add nothing.
 */
#pragma once

#include "symbols/module/module.h"
#include "symbols/point.h"

/*
 * The Places to probe for a point. The catalogue has one for each inlined instance; this adds the copies
 * that the compiler made of it, and finds the loops that lead back to its start. What the places point to
 * lasts as long as both the module and the point.
 */
GArray *places_of_point(Module *module, const Point *point);
