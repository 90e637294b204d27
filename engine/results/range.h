/* Part of a snapshot's time, as a snapshot of its own. Any thread may make one. */
#pragma once

#include "engine/results/snapshot.h"

/*
 * Its history is what history_select() gives, and its figures, the recent ones too, are the sum of that.
 * Leaks are then the paths that grew, by how much they did. The set-up, the notes and the output stay those
 * of the whole. NULL if no interval is in the range.
 */
Snapshot *snapshot_range(const Snapshot *whole, TimeRange range);
/* The same for times that count from the start of its history. The error says why there is nothing. */
Snapshot *snapshot_range_from_start(const Snapshot *whole, TimeRange offsets, GError **error);
