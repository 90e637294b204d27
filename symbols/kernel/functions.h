/* The kernel's functions as probe points: one for a function with its clones, and one for each namesake. */
#pragma once

#include "symbols/kernel/kallsyms.h"
#include "symbols/spec/spec.h"

/* Adds what else is known to a point that is about to be listed. What it adds need only last until the next
 * call. */
typedef void FunctionDescriber(void *data, Point *point);

/*
 * A PointList for the kernel, then one for each module. `traceable` is the text of
 * available_filter_functions, which it takes apart, or NULL to list whatever might be traceable.
 */
GPtrArray *kernel_functions_list(const Kallsyms *kallsyms, char *traceable, FunctionDescriber *describe,
                                 void *data);

/* Whether others in its module have the same name, so that nothing can be looked up by that. */
bool kernel_function_has_namesakes(const Point *point);
/* Whether probing it can hang or cripple the machine. */
bool kernel_function_is_unsafe(const char *name);

/* A PointList of matches for each of those lists that has any. */
GPtrArray *kernel_functions_match(const GPtrArray *lists, const Spec *spec);
/* The same function in another list of its module; NULL if it is not there. */
const Point *kernel_functions_find(const PointList *list, const Point *function);
/* Its namesakes follow it. NULL if there is none. */
const Point *kernel_functions_first_named(const PointList *list, const char *name);
