/* Multiplies rows by a fraction, such that parts still add up to their wholes. */
#pragma once

#include "engine/results/rows.h"

/*
 * Appends the sorted `sample` with its counts and sums multiplied. Extremes and the edges of buckets stay.
 * `dice`, from 0 to below 1, decides the rounding: if it is random, each row is right on average.
 */
void rows_add_scaled(GArray *rows, const GArray *sample, double factor, double dice);
