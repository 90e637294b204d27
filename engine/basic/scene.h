/* Rebuilds a hit from its parts, and runs its handler there. */
#pragma once

#include "engine/basic/rings.h"
#include "engine/programs/local_map.h"
#include "engine/programs/ring.h"

/* The handlers' maps and tasks for one target. Only one thread may use any. */
typedef struct Stage Stage;

typedef struct {
	size_t size;
	uint64_t bytes[];
} Record;

/* Events are handed over at once, and other records wait for stage_take_record(). */
Stage *stage_new(RingHandler *on_event, void *data);
void stage_free(Stage *stage);

/* NULL if the basic tier has none of that name. */
LocalMap *stage_map(const Stage *stage, const char *name);
/* Makes the threads of a running process known, and gives their ids. */
GArray *stage_add_process(Stage *stage, uint32_t pid);

/* Takes over one part of a hit, and runs the handler if it is the last. */
void stage_play(Stage *stage, Captured *part);
/* The oldest that the handlers have written, which the caller frees; or NULL. */
Record *stage_take_record(Stage *stage);
