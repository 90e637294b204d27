/* Names generated code from the /tmp/perf-PID.map files that JIT compilers write for perf. */
#pragma once

#include <stdint.h>

typedef struct JitNames JitNames;

JitNames *jit_names_new(void);
void jit_names_free(JitNames *names);

/* Opens a process's map, which then outlasts it and its container. Call as soon as it shows generated code.
 */
void jit_names_notice(JitNames *names, uint32_t pid);
/* What the map last said is at an address, safe to display; NULL if nothing. Valid until the next call. */
const char *jit_names_find(JitNames *names, uint32_t pid, uint64_t address);
