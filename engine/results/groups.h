/* One group of a probe, seen as a probe of its own. Any thread may do this. */
#pragma once

#include "engine/results/snapshot.h"

/*
 * The probe's set-up with only that group's figures; release it with probe_clear(). Its slowest calls are
 * those of the probe's that are in the group. It borrows the snapshot's paths.
 */
Probe probe_of_group(const Snapshot *snapshot, const Probe *probe, const GroupKey *key);
/* The same snapshot, with that probe and its events narrowed to the group. */
Snapshot *snapshot_of_group(const Snapshot *whole, const Probe *probe, const GroupKey *key);
/* The label of each of its groups, by the JSON that an event has. Both are lent by the probe. */
GHashTable *probe_group_labels(const Probe *probe);
