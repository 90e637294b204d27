/*
 * Fills in the time between a probe's slices with rows like those of its latest slices. Everything that adds
 * rows up, from a view to a merge of sessions, then has estimates with no further work.
 */
#pragma once

#include "engine/attach/probe_table.h"

/* The rows from `first` on are what the probe has counted in an interval. Appends the estimate of the rest.
 */
void estimates_add_rows(TracedProbe *probe, GArray *rows, guint first, bool is_last);
/* For when the target has ended, and so nothing more can be missed. */
void estimates_stop(const ProbeTable *probes);
/* For when earlier slices no longer stand for what is being counted. */
void estimates_forget(const ProbeTable *probes);
