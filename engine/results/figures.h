/*
 * The one place that knows which rows lie behind each figure of a snapshot. It works both ways: totals fill
 * in a snapshot that has only its set-up, and a snapshot that was read from a file gives its rows.
 */
#pragma once

#include "engine/results/totals.h"

/*
 * Only the containers that exist are filled, since NULL means "never measured". The history,
 * which may be NULL, gives the trends. The totals' paths must last as long as the snapshot.
 */
void figures_fill_probes(GArray *probes, const Totals *totals, const GPtrArray *history);
void figures_fill_probe(Probe *probe, const Totals *totals, const GPtrArray *history);
void figures_fill_groups(Probe *probe, const Totals *totals);
/* Everything but the probes. */
void figures_fill_run(Snapshot *snapshot, const Totals *totals);

/* All that a snapshot has counted, and the part of that which is recent. */
void figures_to_rows(const Snapshot *snapshot, Interval **total, Interval **recent);
/* Appends the figures of a probe that stands for one of its groups, as that group's rows. */
void figures_of_group(const Probe *part, const GroupKey *key, GArray *total, GArray *recent);
/* These two append what has been counted so far. A level's blocked stacks are left out, and its maximums,
 * which are of one interval, go to `extremes`. */
void figures_of_levels(const GArray *levels, GArray *rows, GArray *extremes);
void figures_of_losses(const Losses *lost, GArray *rows);
