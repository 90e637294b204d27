/* Watches the kernel's own allocator: kmalloc and the caches of objects. */
#pragma once

#include "engine/measures/profiler.h"

typedef struct SlabProbes SlabProbes;

/* Loads the programs, and with them the table `slab_objects`. */
SlabProbes *slab_probes_new(ProfileRun *run, GError **error);
void slab_probes_free(SlabProbes *probes);

bool slab_probes_attach(SlabProbes *probes, GError **error);
void slab_probes_remove(SlabProbes *probes);
/* Counts the allocations that the kernel ran no program for as lost, and tells the profile of such frees. */
void slab_probes_note_troubles(SlabProbes *probes);
