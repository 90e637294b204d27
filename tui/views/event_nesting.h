/* How deep each call lies within the others of its thread. */
#pragma once

#include "engine/results/timeline.h"

/*
 * The depths, as pointers, of so many events from the first on. A call is logged as it returns, so those that
 * enclose it come later; one that is still running, or returns over 50,000 events later, is not counted.
 */
GPtrArray *event_depths(const Timeline *timeline, size_t first, size_t count);
/* How many of the calls around an event have reached it by tail calls. Those return with it, and are logged
 * first. */
guint event_tail_callers(const Timeline *timeline, size_t index);
