/* Finds the values that can be named at a point, without attaching to it. */
#pragma once

#include "engine/attach/kernel_backend.h"
#include "engine/target/scope.h"
#include "symbols/offers.h"

/*
 * Fills in offers for the first point that their spec means; one that means nothing has none. False while
 * files are being read. The kernel's probes are NULL if nothing can be traced.
 */
bool offering_fill(Scope *scope, KernelProbes *kernel, Offers *offers);
