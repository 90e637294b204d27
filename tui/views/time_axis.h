/* A history's time laid along the columns of the screen, and its moments as a clock would give them. */
#pragma once

#include "engine/export/units.h"
#include "engine/results/snapshot.h"
#include "tui/screen/pen.h"

typedef struct {
	const Snapshot *whole;
	TimeRange extent;
	double column_ns;
	int width;
} TimeAxis;

/* The columns from the first up to the end, which is not included. */
typedef struct {
	int first;
	int end;
} Columns;

/* A history that still grows starts at the left, and is squeezed once it fills the width. */
TimeAxis time_axis_new(const Snapshot *whole, int width);
/* At least one column, and all within the width. */
Columns time_axis_columns(const TimeAxis *axis, TimeRange time);
/* A line of times, with marks under the chosen range and the baseline's. Either may be empty. */
void time_axis_draw(const TimeAxis *axis, Pen line, TimeRange chosen, TimeRange baseline);

/* "14:02:31", with the day if the history is longer than one; seconds from the start if no clock is known. */
Figure clock_figure(const Snapshot *whole, uint64_t time_ns);
/* "14:02:31 +6.00s". The caller frees it. */
char *describe_range(const Snapshot *whole, TimeRange range);
