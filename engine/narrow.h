/*
 * Narrows a tracer's results to some of its threads, and widens them again.
 *
 * It sets a filter in the kernel (bpf/focus.h) and sends the rows to a second recorder. The first keeps its
 * history, and resumes when the filter goes.
 */
#pragma once

#include "engine/tracer.h"

/* False while files are being read: ask again. A failure becomes a notice. */
bool tracer_narrow(Tracer *tracer, const Focus *focus);
/* Goes back to the whole target's results, after the last refresh of the narrowed ones. */
void tracer_drop_narrowing(Tracer *tracer);
/* Labels a snapshot whose figures are the narrowed ones. */
void tracer_label_narrowed(const Tracer *tracer, Snapshot *snapshot);
