/* Counts the kernel side's live blocks by path, and takes over those of processes that have ended. */
#pragma once

#include "engine/measures/profiler.h"
#include "engine/tracee/run_state.h"

typedef struct Census Census;

/* `table` names the map that holds the blocks. */
Census *census_new(const ProfilerTools *tools, const char *table, StackTable *stacks, const RunState *run);
void census_free(Census *census);

/* Says what has become of the blocks that a process had at that time. */
void census_note_process(Census *census, ProcessChange change, uint32_t pid, uint64_t time_ns);
/* Forgets every block, and from now on counts those of this epoch. */
void census_restart(Census *census, uint16_t epoch);
/* Blocks that are allocated from then on are also counted apart. 0 for no mark. */
void census_mark(Census *census, uint64_t time_ns);

/* Reads the table. */
void census_take(Census *census);
/* Reads it for the last time, and empties it. */
void census_close(Census *census);
/* As last read: the blocks by path, and apart from them those since the mark. */
void census_add_rows(const Census *census, GArray *rows);
