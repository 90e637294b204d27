/* The JSON objects that reports and session files have in common. */
#pragma once

#include "engine/export/json_writer.h"
#include "engine/results/snapshot.h"

/* The target, the times, the losses and the warnings. */
json_t *record_of_run(const Snapshot *snapshot);
/* All but what holds call paths. */
json_t *record_of_probe(const Probe *probe);
json_t *record_of_heap(const Heap *heap);
json_t *record_of_frame(const Frame *frame);
json_t *record_of_group_key(const GroupKey *key);
json_t *record_of_percentile(const Histogram *histogram, double share);
json_t *record_of_event(const Event *event);
/* The members of an EVENT that hold its arguments and its result. */
json_t *record_of_values(const Event *event);
json_t *record_of_arguments(const Event *event);
