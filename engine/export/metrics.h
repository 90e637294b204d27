/*
 * A running trace in Prometheus's text format. It remembers the series that it has written, so that none ever
 * vanishes or goes backwards, and a probe's series always add up to its totals.
 */
#pragma once

#include "engine/results/snapshot.h"

/* For probes and their groups. Each bucket of a histogram is a series. */
#define METRICS_SERIES_MAX 20000

typedef struct Metrics Metrics;

Metrics *metrics_new(guint series_max);
void metrics_free(Metrics *metrics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metrics, metrics_free)

/* Each snapshot must be of the same trace as the one before, and no older. */
GString *metrics_write(Metrics *metrics, const Snapshot *snapshot);
