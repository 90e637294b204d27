/* The parts of an event as the Timeline and the slowest calls show them. */
#pragma once

#include "engine/results/snapshot.h"
#include "tui/screen/filter.h"

/* Seconds since the results began, at the right end. */
void event_draw_time(Pen pen, const Event *event, const Snapshot *snapshot);
void event_draw_thread(Pen pen, const Event *event, const Filter *filter);
/* Where room is short, names give way to values. With a shift, all is whole but the first so many columns. */
void event_draw_values(Pen *pen, const Event *event, const Filter *filter, int shift);
/* The columns that its values take when nothing is left out. */
int event_values_width(const Event *event);
/* Everything about it, in as many lines as it takes. */
void event_draw_details(Area area, const Event *event);

/* Appends ` name=value` for each argument, and ` = result`. */
void event_append_values(GString *text, const Event *event);
