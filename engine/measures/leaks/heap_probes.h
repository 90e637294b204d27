/* Keeps probes on every allocator among the target's files. */
#pragma once

#include "engine/attach/placement.h"
#include "engine/attach/site_table.h"
#include "engine/measures/profiler.h"

typedef struct HeapProbes HeapProbes;

/* Loads the programs, and with them their maps. */
HeapProbes *heap_probes_new(ProfileRun *run, Placement *placement, SiteTable *sites, Links *links,
                            GError **error);
void heap_probes_free(HeapProbes *probes);

/* Probes the files that it has not seen yet, and says how many are allocators. */
unsigned heap_probes_catch_up(HeapProbes *probes);
/* Once return probes have become unsafe, moves to the functions' exits without missing a call. */
void heap_probes_obey_safety(HeapProbes *probes);
void heap_probes_remove(HeapProbes *probes);
/* Forgets the allocator calls that were left open by processes that are gone. */
void heap_probes_sweep(const HeapProbes *probes);
/* Tells the profile why some of the probes may have missed calls. */
void heap_probes_note_troubles(const HeapProbes *probes);

/* Appends a CostSite for each probe. */
void heap_probes_list_cost_sites(const HeapProbes *probes, GArray *cost_sites);

/* The files whose functions have been called, in the store; NULL if none. */
const char *heap_probes_serving(const HeapProbes *probes);
