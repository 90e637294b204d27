/* Plans the fetching of the arguments of a kernel function or a system call, and of a tracepoint's fields. */
#pragma once

#include "engine/kernel/btf.h"
#include "engine/kernel/frames.h"
#include "symbols/kernel/tracepoint.h"
#include "symbols/values/values.h"

/* These two are as values_plan(). */
ValuePlan *kernel_function_plan(KernelBtf *btf, const Point *function, const Place *place, const Spec *spec,
                                bool show_defaults, GError **error);
/* Fields that are addresses of code are named by `names`, for as long as the plan is used. */
ValuePlan *tracepoint_plan(KernelBtf *btf, KernelFrames *names, const Point *point,
                           const Tracepoint *tracepoint, const Spec *spec, bool show_defaults,
                           GError **error);

/* Where tracefs does not describe its arguments, or is -1, they are only argN. */
ValuePlan *syscall_plan(KernelBtf *btf, int tracefs, const Point *point, const Spec *spec, bool show_defaults,
                        GError **error);

/* Whether a trampoline can be put on the function, and hands over all that the plan (or NULL) reads. */
bool kernel_function_suits_trampoline(KernelBtf *btf, const Point *function, const Place *place,
                                      const ValuePlan *plan);
