/* Durations drawn as bars, on a logarithmic scale that is as fine as the room allows. */
#pragma once

#include "engine/results/snapshot.h"
#include "tui/screen/pen.h"

/* A bar to a line. Those wholly below the floor are dim. */
void histogram_draw(const Histogram *histogram, uint64_t floor_ns, Area area);
/* All of it in at most that many columns, between its shortest and its longest duration. */
void histogram_draw_small(const Histogram *histogram, Pen *pen, int columns);
/* The same two for the numbers of a value, which may be negative. Stretches without any are left out. */
void value_histogram_draw(const Histogram *histogram, Area area);
void value_histogram_draw_small(const Histogram *histogram, Pen *pen);
/* A column for each value, as high as its share of the largest; nothing for 0. */
void sparkline_draw(Pen *pen, const uint64_t *values, size_t count);
