/* Which stretch of time the views show: all of it as it goes on, or a range of the history. */
#pragma once

#include "tui/core/state.h"

/* Takes over the reference to the new whole, and keeps the range if that still has it. */
void time_range_follow(Console *console, Snapshot *whole);

/* The views turn to it at once or, if there is much to add up, when that is done. */
void time_range_show(Console *console, TimeRange range);
/* The same for times that count from the start of the history. The error says why there is nothing. */
bool time_range_show_offsets(Console *console, TimeRange offsets, GError **error);
void time_range_show_all(Console *console);
bool time_range_is_chosen(const Console *console);
/* What the views show, once they have caught up with the range. */
Snapshot *time_range_await(Console *console);

/* Makes a range the baseline, in the same way. It must hold an interval. */
void time_range_compare(Console *console, TimeRange range);
/* The baseline's time, if that is a range of these results; otherwise an empty range. */
TimeRange time_range_of_baseline(const Console *console);
