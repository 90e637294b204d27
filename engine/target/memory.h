/* One look at a process's memory: what it has mapped, and the bytes that are really there. */
#pragma once

#include "engine/system/procfs_maps.h"

typedef struct Memory Memory;

/* `thread` is any live thread of the process. NULL if there is nothing to see, as after its exit. */
Memory *memory_open(uint32_t thread);
void memory_close(Memory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Memory, memory_close)

/* Every MappedCode, executable or not, by address. */
const GArray *memory_mappings(const Memory *memory);
/* NULL if nothing is mapped there. */
const MappedCode *memory_mapping_at(const Memory *memory, uint64_t address);

/* Each page is read once, and kept. */
bool memory_read(Memory *memory, uint64_t address, void *bytes, size_t length);
/* Writes to read-only pages too, as a debugger does. */
bool memory_write(Memory *memory, uint64_t address, const void *bytes, size_t length);
