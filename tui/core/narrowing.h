/* The group that is selected in the Probes view, and the results as the views that follow it see them. */
#pragma once

#include "tui/core/state.h"

typedef struct Narrowing Narrowing;

Narrowing *narrowing_new(void);
void narrowing_free(Narrowing *narrowing);

/* A group of the selected probe in the shown snapshot; NULL for all of its hits. */
void narrowing_select(Console *console, const GroupKey *key);
/* The selected group, if it is one of this probe's; otherwise NULL. A NULL probe stands for any. */
const GroupKey *narrowing_group(const Console *console, const Probe *probe);

/* The shown snapshot with the selected probe narrowed to the group. Its events take time, so are optional. */
Snapshot *narrowing_snapshot(Console *console, bool with_events);
/* The baseline, narrowed to the same key; NULL if there is none, or if it lacks that group. */
Snapshot *narrowing_baseline(Console *console);
