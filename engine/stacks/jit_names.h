/* Follows the /tmp/perf-PID.map files in which JIT compilers name their code for perf. */
#pragma once

#include "engine/stacks/perf_map.h"

typedef struct JitNames JitNames;

JitNames *jit_names_new(void);
void jit_names_free(JitNames *names);

/*
 * Begins to follow a process's map, which then outlasts it and its container. Call as soon as it shows
 * generated code. True unless that very process was followed already.
 */
bool jit_names_notice(JitNames *names, uint32_t pid);
/* Takes the next reading of all maps. True if any has changed. */
bool jit_names_read(JitNames *names);
/* The number of the last reading, from 0. */
uint64_t jit_names_reading(const JitNames *names);
/* How many times a reading has found that the process's map had changed; 0 if it has none. */
uint64_t jit_names_changes(const JitNames *names, uint32_t pid);
/* As perf_map_find(). */
CodeName jit_names_find(const JitNames *names, uint32_t pid, uint64_t address, uint64_t since);
