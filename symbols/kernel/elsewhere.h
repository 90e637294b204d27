/* Advice for a point that names nothing in a program, but means something to another tracer. */
#pragma once

#include "symbols/spec/spec.h"

/* Rewrites the error of a spec that matched nothing, if its point is a timer or a kernel function. */
void elsewhere_advise(const Spec *spec, GError **error);
