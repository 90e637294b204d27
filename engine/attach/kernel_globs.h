/* Keeps a request for many kernel points from crippling the machine. */
#pragma once

#include "engine/client/notices.h"
#include "engine/client/options.h"
#include "engine/target/scope.h"

/* Unless the spec names one function and stands alone, takes the unsafe ones out of its Matches. Counts them.
 */
size_t globs_leave_out_unsafe(GArray *matches, const Spec *spec, bool stands_alone);
void globs_report_left_out(Notices *notices, size_t count, bool was_all);

/* False, with a notice that asks, if the Matches are too many kernel points to attach without the user's
 * word. */
bool globs_may_attach(Notices *notices, const GArray *matches, const Spec *spec, Measures measures,
                      AttachFlags flags);
